import { it } from 'vitest';
import { profile } from '../lab/harness.js';

/** A test of what depends on neither Kubernetes nor the runtime runs on one profile. */
export const once = it.runIf(profile === 'current');
