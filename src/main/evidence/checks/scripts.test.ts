import { expect, test } from 'vitest'
import { scratch } from '../../../../test/scratch.ts'
import { inspectCheck } from './scripts.ts'

test('a check is followed through scripts and recipes to what it runs', async () => {
  const place = scratch()
  const scripts = {
    pretest: 'echo a',
    test: 'make -C .. inner',
    w: 'jest',
    loop: 'npm run loop && nodemon',
    no: 'true',
  }
  place.write('web/package.json', JSON.stringify({ main: './sum.js', scripts }))
  place.write(
    'Makefile',
    'inner: first\n\tbash ci/check.sh\nfirst:\n\t@./run-tests.sh\nelsewhere: a.run\nvague:\n\t$(RUN)\n',
  )
  for (const name of ['ci/check.sh', 'run-tests.sh', 'web/sum.js', 'web/other.js', 'web/j.json', 'web/a.py'])
    place.write(name, '')

  const cases = {
    'npm test': { scripts: ['run-tests.sh', 'ci/check.sh'] },
    'node other.js && python3 a.py && jest --config=j.json': { scripts: ['web/other.js', 'web/a.py', 'web/j.json'] },
    'node --check other.js; node -c other.js; sh -n other.js; grep -c x other.js; node sum.js; node --test other.js':
      {},
    'npm run w -- --watch': { watches: true },
    'npm run loop': { watches: true },
    'vitest; jest --watchAll=false': {},
    'npm run no && exit 0': { idle: true },
    'npm run missing': {},
    'make -C .. elsewhere': {},
    'make -C .. vague': {},
    'exit 1': {},
  }
  for (const [command, wanted] of Object.entries(cases)) {
    const found = await inspectCheck(place.project, { command, folder: 'web' })
    expect(found, command).toMatchObject({ watches: false, idle: false, scripts: [], ...wanted })
  }
  const stopsEarly = async (command) => (await inspectCheck(place.project, { command, folder: '' })).stopsEarly
  const commands = ['eslint . && jest', 'jest | tee log', 'jest && tsd', 'pytest -x']
  expect(await Promise.all(commands.map(stopsEarly))).toEqual([false, false, true, true])
})
