// The scripts that work in a probe pod's namespaces, each with the functions that they share.
import countersBody from '../evidence/counters.sh';
import enterBody from '../wire/enter.sh';
import attachBody from './attach.sh';
import podProcess from './pod-process.sh';

export const attach: string = podProcess + attachBody;
export const counters: string = podProcess + countersBody;
export const enter: string = podProcess + enterBody;
