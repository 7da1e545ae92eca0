// Timing on the bastion, where both nodejoin and its baselines run.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { exec, lastRoundTrips } from '../lab/harness.js';

const timer = `
import json, os, resource, subprocess, sys, time
def busy():
    user, nice, system, _, _, irq, soft_irq = map(int, open("/proc/stat").readline().split()[1:8])
    return (user + nice + system + irq + soft_irq) / os.sysconf("SC_CLK_TCK")
own = lambda: sum(os.times()[2:4])
own_before, busy_before, began = own(), busy(), time.perf_counter()
result = subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
seconds, all_processor = time.perf_counter() - began, busy() - busy_before
megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(json.dumps({
    "seconds": seconds, "ownProcessor": own() - own_before, "allProcessor": all_processor,
    "megabytes": megabytes, "code": result.returncode, "output": result.stdout}))`;

function processorTicks() {
  const [user, nice, system, idle, waiting, irq, softIrq] = readFileSync('/proc/stat', 'utf8')
    .match(/\d+/g)
    .map(Number);
  return { busy: user + nice + system + irq + softIrq, idle: idle + waiting };
}

/** Kubelets go on taking down the last sample's pods for seconds, which would be charged to the next sample. */
async function quiet() {
  for (let calm = 0, turn = 0; calm < 4 && turn < 30; turn++) {
    const before = processorTicks();
    await sleep(500);
    const after = processorTicks();
    calm = after.busy - before.busy < (after.idle - before.idle) / 3 ? calm + 1 : 0;
  }
}

// A kubelet looks at its pods once a second. Samples that follow each other would always meet it at the same moment.
let startsAtMs = 0;

/** One command's wall time, peak memory and processor time, and the whole machine's. It must exit with one of `codes`. */
export async function timed(argv, codes = [0]) {
  await quiet();
  await sleep(1000 - ((Date.now() - startsAtMs) % 1000));
  const { stdout, stderr } = await exec('bastion', ['python3', '-c', timer, ...argv]);
  if (!stdout) throw new Error(stderr);
  const result = JSON.parse(stdout);
  if (!codes.includes(result.code)) throw new Error(`${argv.join(' ')} exited ${result.code}\n${result.output}`);
  return result;
}

/** As `timed`, with the number of commands and API requests that nodejoin sent, from its journal. */
export async function timedNodejoin(args, codes) {
  const result = await timed(['nodejoin', ...args], codes);
  return { ...result, ...(await lastRoundTrips()) };
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

/** Takes turns between the samplers, so that a busy moment hits them alike, and gives each one's medians. */
export async function sideBySide(samplers, { rounds = 5, warmUp = true } = {}) {
  const samples = samplers.map(() => []);
  for (let round = warmUp ? 0 : 1; round <= rounds; round++) {
    startsAtMs = (1000 * round) / rounds;
    for (const [index, sampler] of samplers.entries()) {
      const sample = await sampler();
      if (round > 0) samples[index].push(sample);
    }
  }
  const fields = ['seconds', 'ownProcessor', 'allProcessor', 'megabytes', 'commands', 'requests'];
  return samples.map((taken) =>
    Object.fromEntries(fields.map((field) => [field, median(taken.map((sample) => sample[field]))])),
  );
}
