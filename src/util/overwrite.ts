import { constants } from 'node:fs';
import { open } from 'node:fs/promises';

/**
 * Gives a text file new content and keeps the file itself, and with it its owner, ACL, labels and hard links. It is
 * never emptied: between any two steps it holds the old text or the new, followed by blank lines.
 */
export async function overwrite(
  path: string,
  content: Buffer | string,
  { modeIfNew = 0o600, blankLine = Buffer.from('\n') }: { modeIfNew?: number; blankLine?: Buffer } = {},
): Promise<void> {
  const bytes = Buffer.from(content);
  const file = await open(path, constants.O_RDWR | constants.O_CREAT, modeIfNew);
  const writeAt = async (start: number, part: Buffer): Promise<void> => {
    for (let done = 0; done < part.length;) {
      done += (await file.write(part, done, part.length - done, start + done)).bytesWritten;
    }
  };
  try {
    const { size } = await file.stat();
    const blankLines = Buffer.alloc(Math.abs(bytes.length - size), blankLine);
    if (bytes.length > size) {
      // Room first, so that a full disk fails while the old text is whole.
      await writeAt(size, blankLines)
        .then(() => file.sync())
        .catch(async (error: unknown) => {
          await file.truncate(size);
          throw error;
        });
    }
    await writeAt(0, bytes.length > size ? bytes : Buffer.concat([bytes, blankLines]));
    await file.sync();
    await file.truncate(bytes.length);
    await file.sync();
  } finally {
    await file.close();
  }
}
