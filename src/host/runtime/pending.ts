/** On a host from the first change to its runtime until the restart. A reboot is a restart too, and empties /run. */
export const restartPendingFile = '/run/nodejoin-runtime-pending';
