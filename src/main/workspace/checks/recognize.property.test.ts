import { spawnSync } from 'node:child_process'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { scratch } from '../../../../test/scratch.ts'
import { quoteWords } from '../../access/shell/words.ts'
import { recognizeChecks } from './recognize.ts'

const check = fc.constantFrom('pytest 0', 'pytest 1', 'mypy 0', 'mypy 1', 'timeout 9 eslint 0', 'CI=1 eslint 1 2>&1')
const other = fc.constantFrom(
  ...['true', 'false', 'cat', 'echo "a; b"', 'cd sub', 'cd missing', 'cd ..', 'set -e', 'set -o pipefail'],
  ...['set +o pipefail', 'exit 0', 'exec true', "trap 'exit 0' EXIT", 'pytest() { :; }', 'set -n', "eval 'exit 0'"],
)
const { script } = fc.letrec((tie) => ({
  script: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(check, other),
    {
      weight: 5,
      arbitrary: fc
        .tuple(tie('script'), fc.constantFrom(' && ', ' &&\n', '; ', '\n', ' || ', ' | ', ' & '), tie('script'))
        .map((parts) => parts.join('')),
    },
    fc
      .tuple(tie('script').map(String), fc.nat(7))
      .map(
        ([inner, form]) =>
          [
            `( ${inner} )`,
            `{ ${inner}; }`,
            `! ${inner}`,
            `if ${inner}; then :; fi`,
            `bash -c ${quoteWords([inner])}`,
            `set -o pipefail; ${inner}`,
            `cat <<'END' >/dev/null\n${inner}\nEND\n${inner}`,
            `true # ${inner}`,
          ][form],
      ),
  ),
}))

test('when an unmasked command ends with 0 in bash, each of its checks ran in its folder and passed', async () => {
  const place = scratch()
  const { project, env, at } = place
  place.write('sub/file', '')
  for (const name of ['pytest', 'mypy', 'eslint'])
    place.write(`~/bin/${name}`, `#!/bin/sh\necho "$PWD ${name} $1" >&3\nexit $1\n`, 0o755)

  let proven = 0
  for (const command of new Set(await fc.sample(script, { seed: 5, numRuns: 1200 }))) {
    const found = await recognizeChecks(command, project, [])
    if (!found || found.masked) continue
    const { status, output } = spawnSync('bash', ['--norc', '-c', command], {
      cwd: project,
      env: { ...env, PATH: `${at('~/bin')}:${env.PATH}` },
      stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    })
    if (status !== 0) continue
    proven++
    for (const { key } of found.checks) {
      const [folder, name, code] = JSON.parse(key)
      expect(code, command).toBe('0')
      expect(String(output[3]), command).toContain(`${typeof folder === 'string' ? folder : ''} ${name} 0\n`)
    }
  }
  expect(proven).toBeGreaterThan(50)
}, 60_000)
