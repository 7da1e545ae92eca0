import { expect, it } from 'vitest';
import { unreachable } from '../../../src/ssh/unreachable.js';

it("goes by an error's code, whatever the host is called", () => {
  const target = { label: 'refused-1', login: { address: 'refused-1', port: 22 } };
  const error = Object.assign(new Error('getaddrinfo ENOTFOUND refused-1'), { code: 'ENOTFOUND' });
  expect(unreachable(target, error).message).toContain('the name refused-1 is unknown');
});
