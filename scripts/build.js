// Bundles src/ and its libraries into dist/: finding and loading their several hundred files one by one would take
// longer than most commands do. Host scripts are inlined as text, and each command is a chunk that loads only when run.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';

const root = resolve(import.meta.dirname, '..');
const shared = {
  absWorkingDir: root,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  loader: { '.sh': 'text' },
  // Names stay, so that a stack trace in a journal can be read.
  minifyWhitespace: true,
  lineLimit: 120,
  metafile: true,
};

/** Leaves an import to another of the builds. */
function apart(filter, path) {
  return { name: 'apart', setup: ({ onResolve }) => onResolve({ filter }, () => ({ path, external: true })) };
}

/** Writes out the `import.meta.glob` by which a file in src/cni/known is known without being listed. */
const knownCnis = {
  name: 'known-cnis',
  setup: ({ onLoad }) =>
    onLoad({ filter: /cni[\\/]profiles\.ts$/ }, ({ path }) => {
      const files = readdirSync(join(root, 'src/cni/known'))
        .filter((file) => file.endsWith('.ts'))
        .sort();
      const imports = files.map((file, index) => `import { profile as cni${index} } from './known/${file}';`);
      const all = `[${files.map((_, index) => `cni${index}`)}]`;
      return {
        loader: 'ts',
        contents: imports.join('') + readFileSync(path, 'utf8').replace(/import\.meta\.glob.*\)/, all),
      };
    }),
};

// The argument parser is CommonJS, since Node's loader of ES modules would add a fifth to the time of --help.
const parser = build({
  ...shared,
  entryPoints: ['src/cli/main.ts'],
  format: 'cjs',
  define: { 'import.meta.dirname': '__dirname' },
  plugins: [apart(/^\.\/execute\.js$/, './execute.mjs')],
});

const runner = build({
  ...shared,
  entryPoints: ['src/cli/execute.ts'],
  format: 'esm',
  splitting: true,
  outExtension: { '.js': '.mjs' },
  // ssh2 tries these native speed-ups, and does without them.
  external: ['cpu-features', '*.node'],
  // What the CommonJS libraries expect.
  banner: {
    js: "import { createRequire as requireFor } from 'node:module'; const require = requireFor(import.meta.url);",
  },
  plugins: [apart(/^jschardet$/, './detector.js'), knownCnis],
  define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
});

// Only a file that is not UTF-8 needs it, and it is a megabyte to parse.
const detector = build({ ...shared, entryPoints: { detector: 'jschardet' }, format: 'cjs' });

const metafiles = (await Promise.all([parser, runner, detector])).map(({ metafile }) => metafile);
for (const file of readdirSync(join(root, 'dist'))) {
  if (!metafiles.some(({ outputs }) => `dist/${file}` in outputs)) rmSync(join(root, 'dist', file));
}
writeFileSync(join(root, 'dist/package.json'), '{ "type": "commonjs" }\n');

function noticeOf(folder) {
  const read = (file) => readFileSync(join(root, folder, file), 'utf8');
  const { name, version, license = '' } = JSON.parse(read('package.json'));
  const texts = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`== ${name} ${version} ${license}`, ...texts.map(read)].join('\n\n');
}

const libraries = metafiles
  .flatMap(({ inputs }) => Object.keys(inputs))
  .flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
writeFileSync(join(root, 'dist/LICENSES.txt'), [...new Set(libraries)].sort().map(noticeOf).join('\n\n'));
