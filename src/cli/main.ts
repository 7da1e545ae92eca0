#!/usr/bin/env node
// Only the argument parser loads up front, so that --help is as quick as Node itself.
import { runProgram } from './program.js';

void runProgram(process.argv.slice(2));
