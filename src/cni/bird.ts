// What BIRD says of itself, on its control socket or through birdcl.

export interface BgpSession {
  address: string;
  isUp: boolean;
  /** Its state and last error, in BIRD's words. */
  note: string;
}

export interface BirdState {
  sessions: BgpSession[];
  /** After a start it installs no route until every session is up, or until this many more seconds have passed. */
  waitSeconds: number;
}

/** A session is named after its peer, as `Mesh_192_0_2_11` or `Node_fd00__1_port_180`. */
function addressIn(name: string): string {
  const parts = name.replace(/^[A-Za-z]+_|_port_\d+$/g, '');
  return parts.replaceAll('_', /^\d+(_\d+){3}$/.test(parts) ? '.' : ':');
}

/** Reads the replies to `show status` and `show protocols`. */
export function parseBird(text: string): BirdState {
  const rows = [...text.matchAll(/^(?:\d{4}-| )?(\w+) +BGP +\S+ +\S+ +\S+ *(.*)$/gm)];
  return {
    sessions: rows.map(([, name = '', info = '']) => ({
      address: addressIn(name),
      isUp: info.startsWith('Established'),
      note: info.trim().replace(/ +/g, ' ') || 'not started',
    })),
    waitSeconds: Math.max(0, ...[...text.matchAll(/Wait timer is (\d+)/g)].map(([, seconds]) => Number(seconds))),
  };
}
