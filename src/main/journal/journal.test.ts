import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { describe, expect, onTestFinished, test } from 'vitest'
import { WarrantHome } from '../config/warrant-home.ts'
import { Instances } from '../store/instances.ts'
import { Journals } from './journals.ts'
import { describeLeft, filesOf, finish, takeBack } from './settle.ts'

const bytes = (text) => Buffer.from(text)

/** A folder whose write is cut off: its owner gives up its lock, as one that dies does, and never goes on. */
function setUp(parent = '/var/tmp') {
  const [root, data] = ['/var/tmp', parent].map((at) => fs.realpathSync(fs.mkdtempSync(`${at}/warrant-journal-`)))
  onTestFinished(() => [root, data].forEach((folder) => fs.rmSync(folder, { recursive: true })))
  const warrantHome = new WarrantHome({ WARRANT_HOME: data })
  const sh = (command) => execFileSync('sh', ['-c', command], { cwd: root, encoding: 'utf8' })
  const at = (name) => `${root}/${name}`
  const contents = () => sh("find . -type f | sort | xargs -r grep -H '' ; find . -type l -o -type d -empty | sort")
  sh('mkdir d; echo old > d/changed; echo gone > d/deleted; echo same > d/from; echo index > index')

  function startProcess() {
    const instances = new Instances(warrantHome.file('owners'))
    onTestFinished(() => instances.close())
    const journals = new Journals(warrantHome, instances, async (log) => ({
      settled: true,
      said: log.isDone
        ? JSON.stringify([await finish(log), [...(await filesOf(log))]])
        : describeLeft(await takeBack(log)),
    }))
    return { instances, journals }
  }

  async function everything(journal) {
    await journal.setAside(at('d/deleted'))
    await journal.makeFolder(at('d/new'), null)
    await journal.create(at('d/new/added'), bytes('added\n'), null)
    await journal.link(at('d/link'), bytes('changed'))
    await journal.move(at('d/from'), at('d/to'), bytes('same\n'), false)
    await journal.rewrite(at('d/changed'), bytes('old\n'), bytes('new content\n'))
  }

  /** Returns the function that ends the owner. */
  async function stall(steps = everything) {
    const { instances, journals } = startProcess()
    const { promise, resolve, reject } = Promise.withResolvers()
    const work = (journal) => steps(journal).then(() => new Promise(() => resolve()))
    journals.use({ kind: 'patch', threadId: 'thread' }, work).catch((error) => reject(error))
    await promise
    return () => instances.close()
  }

  const cutOff = async (steps?) => (await stall(steps))()
  const settle = async () => (await startProcess().journals.settle()).join()
  return { warrantHome, at, sh, contents, everything, startProcess, stall, cutOff, settle }
}

test('only the journal of an owner that has died is settled', async () => {
  const { contents, stall, settle, warrantHome } = setUp()
  const before = contents()
  const die = await stall()
  const written = contents()
  expect([await settle(), contents()]).toEqual(['', written])
  die()
  await Promise.all([settle(), settle()])
  expect([contents(), fs.readdirSync(warrantHome.file('journal'))]).toEqual([before, []])
})

describe.each(['/var/tmp', '/dev/shm'].filter(fs.existsSync))('with the home in %s', (parent) => {
  test('what the user did after the crash stays, and the old content is kept', async () => {
    const { sh, contents, cutOff, settle, at } = setUp(parent)
    await cutOff()
    sh('cd d; for f in changed deleted new/added to; do echo mine >> $f; done; rm link; ln -s mine link')
    const mine = contents().replace(/.*\.warrant-.*\n/, '')
    const said = await settle()
    expect(contents()).toBe(mine)
    expect(said).toContain(`left as it is: ${at('d/changed')}, ${at('d/deleted')}, `)
    expect(sh(`cat ${/is in (.*)\.$/.exec(said)[1]}/*`)).toBe('gone\nold\n')
  })

  test('files that the user has put back already are no trouble', async () => {
    const { sh, contents, cutOff, settle } = setUp(parent)
    const before = contents()
    await cutOff()
    sh('cd d; echo old > changed; echo gone > deleted; rm -r new link; mv to from')
    expect([await settle(), contents()]).toEqual(['', before])
  })
})

test.each([
  ['a folder', 'cp -a d elsewhere; rm -r d; ln -s elsewhere d'],
  ['a file', 'mkdir elsewhere; mv d/changed elsewhere; ln -s ../elsewhere/changed d/changed'],
])('a link in place of %s is not followed', async (_, swap) => {
  const { sh, cutOff, settle } = setUp()
  await cutOff()
  sh(swap)
  const elsewhere = sh('grep -r "" elsewhere')
  expect([await settle(), sh('grep -r "" elsewhere')]).toEqual([expect.stringContaining('d/changed'), elsewhere])
})

test('a file of many pieces that was half written goes back, in place', async () => {
  const { at, cutOff, settle } = setUp()
  const old = Buffer.alloc(700_000, 'old')
  fs.writeFileSync(at('large'), old)
  const held = fs.openSync(at('large'), 'r+')
  onTestFinished(() => fs.closeSync(held))
  await cutOff((journal) =>
    journal.rewrite(at('large'), () => true, fs.createReadStream('/dev/zero', { end: 599_999 })),
  )
  fs.writeSync(held, old, 400_000, 300_000, 400_000)
  expect([await settle(), fs.readFileSync(held).equals(old)]).toEqual(['', true])
})

test('a write that was done stays, and tells which files are still as it left them', async () => {
  const { at, sh, cutOff, settle, everything } = setUp()
  await cutOff((journal) => journal.whole(() => everything(journal)))
  sh('echo mine >> d/changed')
  const [, files] = JSON.parse(await settle())
  expect([files.length, files.filter(([, same]) => !same)]).toEqual([6, [[at('d/changed'), false]]])
})

test('a write that could not be recorded keeps its list of files for later, and gives up its copies', async () => {
  const { warrantHome, at, everything, startProcess } = setUp()
  const { journals } = startProcess()
  const write = (journal) => journal.whole(() => everything(journal))
  await journals.use({ kind: 'patch', threadId: 'thread' }, write, () => false)
  expect(fs.readdirSync(warrantHome.file('journal'), { recursive: true })).toHaveLength(2)
  expect((await journals.settle()).join()).toContain(at('d/changed'))
})

test('a lock replaces its file at the end, goes after a crash, and is never taken from another', async () => {
  const { at, sh, cutOff, settle, startProcess } = setUp()
  const replace = async (journal) => (await journal.lock(at('index')))(bytes('new\n'), 1000)
  const write = () =>
    startProcess().journals.use({ threadId: 'thread' }, (journal) => journal.whole(() => replace(journal)))
  await cutOff(replace)
  expect([await settle(), sh('cat index*')]).toEqual(['', 'index\n'])
  sh('touch index.lock')
  await expect(write()).rejects.toMatchObject({ cause: { code: 'EEXIST' } })
  sh('rm index.lock')
  await write()
  expect([sh('cat index*'), fs.statSync(at('index')).mtimeMs]).toEqual(['new\n', 1_000_000])
})

test('as a user who cannot write a folder, its files are rewritten, and removing one names the cause', () => {
  const { at, sh, warrantHome } = setUp()
  sh(`chmod 555 d; chmod 777 . ${warrantHome.root}; chmod 666 d/changed`)
  const script = `import { Journal } from '${new URL('journal.ts', import.meta.url)}'
    import { Log } from '${new URL('log.ts', import.meta.url)}'
    if (process.getuid() === 0) process.setuid(65534)
    const journal = new Journal(new Log({ file: () => '${warrantHome.root}', thread: String }, 'write', {}))
    await journal.rewrite('${at('d/changed')}', Buffer.from('old\\n'), Buffer.from('new'))
    await journal.setAside('${at('d/deleted')}').catch(({ message }) => console.log(message))`
  const said = execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' })
  expect([said, sh('chmod 755 d; cat d/changed')]).toEqual([
    `Cannot remove ${at('d/deleted')}: the folder ${at('d')} is read-only for you.\n`,
    'new',
  ])
})

test.runIf(process.platform === 'linux')('a write that fills the disk makes the room to take itself back', () => {
  const disk = setUp().at('d')
  const script = `import fs from 'node:fs'
    import { Journal } from '${new URL('journal.ts', import.meta.url)}'
    import { Log } from '${new URL('log.ts', import.meta.url)}'
    const journal = new Journal(new Log({ file: (name) => '${disk}/' + name }, 'write', {}))
    const old = Buffer.alloc(1 << 20, 'old')
    fs.writeFileSync('${disk}/shrunk', old)
    const write = async () => {
      await journal.rewrite('${disk}/shrunk', old, Buffer.from('new'))
      await journal.create('${disk}/added', Buffer.alloc(3 << 19), null)
    }
    await journal.whole(write).catch(({ message }) => console.log(message))
    console.log(fs.readFileSync('${disk}/shrunk').equals(old), fs.existsSync('${disk}/added'))`
  const small = ['--dev-bind', '/', '/', '--size', String(3 << 20), '--tmpfs', disk]
  expect(String(execFileSync('bwrap', [...small, process.execPath, '--input-type=module', '-e', script]))).toBe(
    `Cannot create ${disk}/added: no space left on device. Nothing was changed.\ntrue false\n`,
  )
})
