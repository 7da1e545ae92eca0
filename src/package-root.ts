import { dirname } from 'node:path';

/** The installed package's folder. This file is one level below it both as source and in the flat bundle. */
export const packageRoot: string = dirname(import.meta.dirname);
