declare module '*.sh' {
  const text: string;
  export default text;
}

interface ImportMeta {
  /** That export of each file in a folder, by its path. The build writes the imports out, as Vitest does. */
  glob<T>(pattern: string, options: { eager: true; import: string }): Record<string, T>;
}
