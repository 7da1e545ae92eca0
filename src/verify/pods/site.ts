import { isIP } from 'node:net';
import type { Pod } from 'kubernetes-types/core/v1.js';
import processes from '../../host/processes.sh';
import { NodejoinError } from '../../model/errors.js';
import { type Shell, mustRun } from '../../model/shell.js';
import { unique } from '../../util/collections.js';
import { listOf, valuesOf } from '../../util/text.js';
import type { ClusterReader } from '../cluster-reader.js';
import { type Resolver, parseResolver } from '../wire/dns.js';
import { echoPort, type SniTool } from '../wire/sockets.js';
import { type Limits, type Vantage, vantageOf } from '../wire/vantage.js';
import { type Container, reportedContainer, sightContainer } from './container.js';
import type { ProbePods } from './probe-pods.js';
import { attach } from './scripts.js';
import survey from './survey.sh';

/** A running probe pod that packets can be sent from and to. */
export interface Sandbox {
  node: string;
  shell: Shell;
  pid: string;
  containerId: string;
  addresses: string[];
  mtu: number | undefined;
  resolver: Resolver;
  /** The host's tool that can name the server in a TLS greeting. */
  sni: SniTool;
  /** Whether this host passes bridged packets through iptables. */
  bridgeNat: boolean;
  from: Vantage;
  /** The node's own network, and the name servers that it gives the DNS cache. */
  host: { from: Vantage; upstreams: string[] };
}

interface Host {
  shell: Shell;
  sni: SniTool;
  forwarded: boolean;
  upstreams: string[];
  /** Names that the pause image may have here, the likeliest first. */
  images: string[];
}

export function hasEnded(pod: Pod | undefined): boolean {
  return pod?.status?.phase === 'Failed' || pod?.status?.phase === 'Succeeded';
}

function lacksImage(pod: Pod | undefined): boolean {
  return pod?.status?.containerStatuses?.[0]?.state?.waiting?.reason === 'ErrImageNeverPull';
}

/** One node's probe pod, whether the node is being verified or compared with. */
export class Site {
  private host?: Promise<Host>;
  private placed?: Promise<Pod>;
  private created?: Pod;
  private attached?: Promise<Sandbox>;
  /** What the host has shown of each pod. */
  private readonly sighted = new Map<Pod, Container | undefined>();
  private imageIndex = 0;
  /** When the current pod was created. */
  placedAt = 0;

  constructor(
    readonly node: string,
    private readonly open: () => Promise<Shell>,
    private readonly reader: ClusterReader,
    private readonly pods: ProbePods,
    private readonly limits: Limits,
  ) {}

  /** The current pod, as last seen. */
  get pod(): Pod | undefined {
    return this.created && this.pods.latest(this.created);
  }

  /** Somebody deleted the pod while it was in use. */
  get vanished(): boolean {
    return this.attached !== undefined && this.pod === undefined;
  }

  private surveyed(): Promise<Host> {
    return (this.host ??= this.survey());
  }

  private async survey(): Promise<Host> {
    const shell = await this.open();
    const runtime = await this.reader.runtimeOf(this.node);
    const output = await mustRun(shell, 'look for the pause image', processes + survey, {
      args: [runtime],
      signal: this.limits.signal,
    });
    const missing = valuesOf(output, 'missing');
    if (missing.length > 0) {
      throw new NodejoinError(`${this.node} lacks ${listOf(missing)}, which the probes need.`, {
        code: 'probe-tools-missing',
        remedy: `Install socat, util-linux and coreutils on ${this.node}, and verify it again.`,
      });
    }
    const forwarded = valuesOf(output, 'forwarding')[0] !== '0';
    const upstreams = valuesOf(output, 'upstream')
      .map((line) => line.replace(/\s.*/, ''))
      .filter((server) => isIP(server));
    return {
      shell,
      forwarded,
      upstreams,
      sni: valuesOf(output, 'sni')[0] as SniTool,
      images: unique(valuesOf(output, 'image')),
    };
  }

  /** The node's connection, once it is known to have the tools that probes need. */
  async shell(): Promise<Shell> {
    return (await this.surveyed()).shell;
  }

  /** Whether the host forwarded IPv4 before it had a probe pod. */
  async forwarded(): Promise<boolean> {
    return (await this.surveyed()).forwarded;
  }

  async upstreams(): Promise<string[]> {
    return (await this.surveyed()).upstreams;
  }

  /** The next name to try, from the node's own settings first and then from its list of images. */
  private async image(index: number): Promise<string | undefined> {
    const { images } = await this.surveyed();
    return images[index] ?? unique([...images, ...(await this.reader.pauseImagesOf(this.node))])[index];
  }

  private async place(): Promise<Pod> {
    const image = await this.image(this.imageIndex);
    if (!image) {
      throw new NodejoinError(`Neither the kubelet nor the runtime of ${this.node} names a pause image.`, {
        code: 'pause-image-unknown',
        remedy: `Check that the kubelet and the container runtime run on ${this.node}, and verify it again.`,
      });
    }
    this.created = await this.pods.create(this.node, image);
    this.placedAt = Date.now();
    return this.created;
  }

  private async attach({ id: containerId, addresses }: Container): Promise<Sandbox> {
    const { shell, sni, upstreams } = await this.surveyed();
    const args = [containerId, String(echoPort), ...addresses];
    const { code, stdout, stderr } = await shell.run(attach, { args, signal: this.limits.signal });
    const [pid] = valuesOf(stdout, 'pid');
    if (code !== 0 || !pid) {
      throw new NodejoinError(`Could not enter the probe pod on ${this.node}: ${stderr.trim()}`, {
        code: code === 9 ? 'sandbox-gone' : 'probe-failed',
        remedy: `Check that the login for ${this.node} leads to that very machine, and that nsenter and socat work there.`,
      });
    }
    const [mtu] = valuesOf(stdout, 'mtu')
      .map(Number)
      .sort((a, b) => a - b);
    const resolver = parseResolver(valuesOf(stdout, 'resolver').join('\n'));
    const from = vantageOf(shell, { pid, containerId }, this.limits);
    const bridgeNat = valuesOf(stdout, 'bridge-nat')[0] === '1';
    const host = { from: vantageOf(shell, undefined, this.limits), upstreams };
    return { node: this.node, shell, pid, containerId, addresses, mtu, resolver, sni, bridgeNat, from, host };
  }

  /** Creates the pod, unless that is under way or done. */
  start(): Promise<Pod> {
    return (this.placed ??= this.place());
  }

  /** Starts over with a new pod. */
  async replace(): Promise<void> {
    const old = this.created;
    this.created = this.attached = this.placed = undefined;
    await Promise.all([this.start(), old && this.pods.remove(old)]);
  }

  private get container(): Container | undefined {
    const isStarting = this.pod?.status?.phase === 'Pending';
    return reportedContainer(this.pod) ?? (this.created && isStarting ? this.sighted.get(this.created) : undefined);
  }

  private async lookOut(pod: Pod): Promise<void> {
    if (this.sighted.has(pod) || this.container) return;
    this.sighted.set(pod, undefined);
    this.sighted.set(pod, await sightContainer(await this.shell(), pod, this.limits.signal));
    this.pods.wake();
  }

  /** Whether the kubelet reports the pod as running, by `deadline`. */
  async isReported(deadline: number): Promise<boolean> {
    const runs = (): boolean => reportedContainer(this.pod) !== undefined;
    await this.pods.until(() => runs() || !this.pod || hasEnded(this.pod), deadline);
    return runs();
  }

  /** The running pod, or undefined if it is not running by the time that `deadline` gives. */
  async sandbox(deadline: () => number): Promise<Sandbox | undefined> {
    const placed = await this.start();
    this.lookOut(placed).catch(() => undefined);
    await this.pods.until(() => Boolean(this.container) || hasEnded(this.pod) || lacksImage(this.pod), deadline());
    const { pod, container } = this;
    if (lacksImage(pod) && (await this.image(this.imageIndex + 1))) {
      // Several nodes may be waiting on this pod; only the first replaces it.
      if (this.created === placed) {
        this.imageIndex += 1;
        await this.replace();
      }
      return this.sandbox(deadline);
    }
    return container && (this.attached ??= this.attach(container));
  }
}
