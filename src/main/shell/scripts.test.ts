import { relative } from 'node:path'
import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { readCommand } from './read.ts'
import { scriptsOf } from './scripts.ts'
import { findWrites } from './writes.ts'

const FILES = {
  'package.json': JSON.stringify({
    scripts: {
      preclean: 'rimraf tmp',
      clean: 'rm *.sqlite && npm run seed',
      seed: 'node seed.js',
      loop: 'npm run loop',
    },
  }),
  'seed.js': "fs.writeFileSync('.env', '')",
  'web/package.json': JSON.stringify({ scripts: { clean: 'rm -r uploads' } }),
  Makefile:
    'X := 1\nall:\n\techo > built\nclean: tidy # all\n\t@cd web; rm a\n\t-$(RM) b \\\n\t  $(X)\ntidy:\n\t./tidy\n',
  tidy: "#!/bin/bash\ngzip dump.csv; gzip -k kept; sqlite3 a.db 'DELETE FROM t'; sqlite3 b.db 'select 1'",
  'wipe.py': "shutil.rmtree('results')",
  '~/outside.sh': 'rm unseen',
}

test('what a package script, a make target or a script file writes is read from its text', async () => {
  const files = scratch()
  const { project, home } = files
  for (const [name, text] of Object.entries(FILES)) files.write(name, text)
  const expected = {
    'npm run clean': ['tmp', '*.sqlite', '.env'],
    'cd web && pnpm clean': ['web/uploads'],
    'npm --prefix web run clean': ['web/uploads'],
    make: ['built'],
    'make -j 2 clean': ['web/a', 'b', 'dump.csv', 'dump.csv.gz', 'a.db'],
    'python3 wipe.py': ['results'],
    'npm run loop; npm run missing; make -C web; sh ~/outside.sh; cat tidy; ./web': [],
  }
  for (const [command, paths] of Object.entries(expected)) {
    const scripts = await scriptsOf(await readCommand(command), { cwd: project, roots: [project], home })
    const written = scripts.flatMap(({ read, where }) => findWrites(read, where))
    expect([command, ...new Set(written.map(({ path }) => relative(project, path)))]).toEqual([command, ...paths])
  }
})
