// Tells a secret from an ordinary value, where the operator has not said which it is.

const secretWord =
  /passw|passphrase|secret|token(?!i)|credential|authorization|(^|[_.-])(pass|pwd|auth)$|(api|access|account|private|admin|user|routing|encryption|certificate)[_-]?key/i;
// These say where a secret is, or something about it.
const aboutSecret =
  /(path|file|dir|name|namespace|ref|ur[il]|ttl|maxage|timeout|expiration|type|mode|policy|provider|version|[_-]count|length|stdin|provider-config|(existing|pull|tls)_?secrets?)$/i;

export function namesSecret(name: string): boolean {
  return secretWord.test(name) && !aboutSecret.test(name);
}

/** Not a switch, nor a template or variable that stands for the secret, nor the path that kk 4 calls `private_key`. */
export function isSecretSetting(name: string, value: string): boolean {
  if (/key$/i.test(name) && /^[~.]*\/[\w./-]+$/.test(value)) return false;
  return namesSecret(name) && !/^(true|false|null|\{\{.*\}\}|\$\{\w+\}|\$[A-Z_]+|\$\(.*|)$/s.test(value.trim());
}

const assignment =
  /(?<![\w.-])(?:--([\w.-]+)[= ]|([\w.-]+)(?:=|"?: *(?:Bearer |Basic )?))(?=(?:"([^"]*)"|'([^']*)'|([^\s"';]+)))/g;

/** The secrets inside a command line, a list of Helm values, a piece of JSON or a URL. */
export function secretsWithin(text: string): string[] {
  const assigned = [...text.matchAll(assignment)].flatMap(([, flag, key, double, single, bare = '']) => {
    // A comma or an ampersand may start the next setting.
    const value = double ?? single ?? bare.replace(/[,&][\w.-]+=.*/, '');
    return isSecretSetting(flag ?? key ?? '', value) ? [value] : [];
  });
  const logins = text.matchAll(/:\/\/[^\s/:@]+:([^\s/@$][^\s/@]*)@|\blogin\b[^\n;|]{0,200} -p +["']?([^\s"'$]+)/g);
  return [...assigned, ...Array.from(logins, ([, inUrl, afterFlag]) => inUrl ?? afterFlag ?? '')];
}

const issuedToken = /\b(?:gh[opsur]_|github_pat_|glpat-|xox[a-z]-|hvs\.|sk-|AKIA)[\w-]{16,}/g;

/** A build number, a tag, a commit's hash and a UUID are all ordinary, unless the name says otherwise. */
export function secretsOfVariable(name: string, value: string): string[] {
  const isKey = /(^|_)(key|pat|webhook(_url)?)$/i.test(name) && value.length >= 12 && !/^[~.]*\//.test(value);
  if (isKey || isSecretSetting(name, value)) return [value, value.replace(/^(Bearer|Basic) /, '')];
  const random = (value.match(/[A-Za-z\d]{20,}/g) ?? []).filter(
    (run) => /[A-Z]/.test(run) && /[a-z]/.test(run) && (run.match(/\d+/g)?.length ?? 0) > 1,
  );
  return [...secretsWithin(value), ...(value.match(issuedToken) ?? []), ...random];
}
