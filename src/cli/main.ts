#!/usr/bin/env node
// Only the argument parser loads up front, so that --help is as quick as Node itself.
import { runProgram } from './program.js';

// CentOS's sudo leaves out the folder in which kk and kubectl usually are.
const { PATH = '/usr/bin:/bin' } = process.env;
if (!PATH.split(':').includes('/usr/local/bin')) process.env.PATH = `${PATH}:/usr/local/bin`;

void runProgram(process.argv.slice(2));
