import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { exec, expect, onDesktop, say, test } from './fixture/test.ts'

test.skip(!onDesktop, 'The other journeys do all this in a browser. This one also runs on macOS and Windows.')

const sandboxed = process.platform !== 'win32'

const files = {
  'package.json': '{"scripts":{"test":"node --test price.test.js"}}',
  'price.js': 'exports.price = 904\n',
  'price.test.js':
    "require('node:test')('rounds up', () => require('node:assert').equal(require('./price').price, 905))\n",
  'watch.js': `const fs = require('node:fs'), folder = process.argv[2]
fs.watch(folder, () => { console.log('watched'); process.exit() })
setInterval(() => fs.writeFileSync(folder + '/file', 'x'), 100)\n`,
  // Electron would take this for an archive, and read it as a folder.
  'notes.asar': 'only text\n',
}

const PROGRAMS = 'node watch.js "$(mktemp -d)" | cat && git status --short && echo told >/dev/stderr && cat ~/private'

test('the main job is done on this system: a command, a patch, the proof, a commit and an undo', async ({ app }) => {
  app.folder('.', { private: 'in sight\n' })
  const { model, folder, git } = await app.startInProject([], { files, repository: true })
  const price = () => readFileSync(join(folder, 'price.js'), 'utf8')
  const receipt = app.rows('Receipt').last()
  const patch = (from, to) => (reply) =>
    reply.patch(`*** Update File: price.js\n@@\n-exports.price = ${from}\n+exports.price = ${to}`)
  const sent = () => JSON.stringify(model.requests.at(-1))

  await test.step('programs run, in the sandbox where there is one', async () => {
    const read = (reply) => reply.call('read_file', { path: 'notes.asar' })
    await app.send('Look around', exec(PROGRAMS), read, say('Looked.'))
    if (!sandboxed) await app.button('Allow once').click()
    await app.answered('Looked.')
    expect(sent()).toMatch(sandboxed ? /watched\\ntold\\ncat: \S+private: No such file/ : /watched.*in sight/)
    expect(sent()).toContain('only text')
  })

  await test.step('a fix is proved and committed', async () => {
    await app.send('Round the price', patch(904, 905), say('Rounded.'))
    if (!sandboxed) await app.button('Always in this project').click()
    await expect(receipt).toContainText(/^Verified/)
    await app.button('Inspect').click()
    await app.button('Commit…').click()
    await app.field('Commit message').fill('Round up')
    await app.button('Commit 1 file').click()
    await expect(app.region('Changes')).toContainText('Committed 1 file')
    expect([git('log', '-1', '--format=%s'), git('status', '--porcelain')]).toEqual(['Round up\n', ''])
  })

  await test.step('a mistake is caught and undone', async () => {
    await app.send('Round it again', patch(905, 910), say('Rounded again.'))
    await expect(receipt).toContainText(/^Failing/)
    await app.button('Undo', receipt).click()
    await app.button('Undo', app.dialog).click()
    await expect(receipt).toContainText('Undone')
    expect(price()).toBe('exports.price = 905\n')
  })
})
