import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { promisify } from 'node:util'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Refusal } from '../../shared/errors.ts'
import { carryOut, envelope, folderWith, update } from './folder.test.fixture.ts'
import { parsePatch } from './parse.ts'
import { planPatch } from './plan.ts'

const files = { f: 'a\nb\nc\n', old: 'x\n', from: 'b\n' }
const everything = [
  update('f', '@@ a\n-b\n+B\n c'),
  '*** Delete File: old',
  update('from', '*** Move to: to/here\n@@\n-b\n+B'),
  '*** Add File: new/deep/file\n+1',
].join('\n')

/** Runs `script` in another process, where `patch(sections)` patches the folder. Returns what it prints. */
async function inProcess(root, warrantHome, script, setUp = ':') {
  const modules = { parsePatch: 'parse', planPatch: 'plan', applyPlan: 'apply', Journal: '../journal/journal' }
  const imports = Object.entries({ ...modules, 'Log, removeLog': '../journal/log' }).map(
    ([name, file]) => `import { ${name} } from ${JSON.stringify(new URL(`${file}.ts`, import.meta.url))}`,
  )
  const code = `${imports.join('\n')}
    const parse = (sections) => parsePatch('*** Begin Patch\\n' + sections + '\\n*** End Patch')
    async function patch(sections) {
      const log = new Log({ file: () => ${JSON.stringify(warrantHome)}, thread: String }, crypto.randomUUID(), {})
      await applyPlan(await planPatch(parse(sections), '.', () => {}), new Journal(log)).finally(() => removeLog(log.folder))
    }
    ${script}`
  const command = ['-c', `${setUp}; exec "$0" --input-type=module -e "$1"`, process.execPath, code]
  return (await promisify(execFile)('sh', command, { cwd: root })).stdout
}

test('a whole patch applies and leaves no other file', async () => {
  expect(await folderWith(files).apply(everything)).toEqual({
    f: 'a\nB\nc\n',
    to: '/',
    'to/here': 'B\n',
    new: '/',
    'new/deep': '/',
    'new/deep/file': '1\n',
  })
})

const otherDevice = fs.existsSync('/dev/shm') && fs.statSync('/dev/shm').dev !== fs.statSync(tmpdir()).dev
test.runIf(otherDevice)('a file and a link can move to another file system', async () => {
  const [here, there] = [folderWith({ f: 'b\n', l: '-> f' }), folderWith({}, '/dev/shm')]
  fs.chmodSync(here.path('f'), 0o750)
  const moves = [update('f', `*** Move to: ${there.path('f')}\n-b\n+B`), update('l', `*** Move to: ${there.path('l')}`)]
  expect([await here.apply(moves.join('\n')), there.contents()]).toEqual([{}, { f: 'B\n', l: '-> f' }])
  expect(fs.statSync(there.path('f')).mode & 0o777).toBe(0o750)
})

describe('a failure', () => {
  test('at the last step takes back all others, new folders included', async () => {
    const folder = folderWith(files)
    const plan = await folder.plan(`${everything}\n*** Add File: blocked/file\n+1`)
    fs.writeFileSync(folder.path('blocked'), '')
    expect(await folder.refusalOf(() => carryOut(plan))).toBe(
      `Cannot create ${folder.path('blocked/file')}: not a directory. Nothing was changed.`,
    )
  })

  test.each([
    ['the new content', 'b\n'],
    ['the spare copy', `b\n${'filler\n'.repeat(2000)}`],
  ])('to find room for %s costs no byte', async (_, grows) => {
    const folder = folderWith({ ...files, grows })
    const before = folder.contents()
    const sections = `${everything}\n${update('grows', `-b\n+${'x'.repeat(10_000)}`)}`
    const script = `await patch(${JSON.stringify(sections)}).catch((error) => console.log(error.message))`
    expect(await inProcess(folder.root, folderWith().root, script, 'ulimit -f 8')).toMatch(
      /file too large. Nothing was changed/,
    )
    expect(folder.contents()).toEqual(before)
  })
})

describe('between the plan and its use', () => {
  test.each([
    ['an updated file is edited', 'f'],
    ['a deleted file is edited', 'old'],
    ['a moved file is edited', 'from'],
    ['the target of a move appears', 'to/here'],
    ['an added file appears', 'new/deep/file'],
  ])('%s: refused', async (_, name) => {
    const folder = folderWith({ ...files, 'to/other': '', 'new/deep/other': '' })
    const plan = await folder.plan(everything)
    fs.appendFileSync(folder.path(name), 'mine\n')
    expect(await folder.refusalOf(() => carryOut(plan))).toContain(`${name} changed after the patch was prepared`)
  })

  test.each([
    ['an update', update('d/f'), 'd'],
    ['a delete', '*** Delete File: d/f', 'd'],
    ['an add', '*** Add File: d/new/file\n+1', 'd'],
    ['a move', update('f', '*** Move to: d/moved'), 'd'],
    ['an update of that very name', update('d/f'), 'd/f'],
  ])('a link appears in the way of %s: refused', async (_, sections, swapped) => {
    const folder = folderWith({ f: '', 'd/f': 'b\n', 'private/d/f': 'b\n' })
    const plan = await folder.plan(sections)
    fs.rmSync(folder.path(swapped), { recursive: true })
    fs.symlinkSync(folder.path(`private/${swapped}`), folder.path(swapped))
    expect(await folder.refusalOf(() => carryOut(plan))).toMatch(/replaced by a link|changed after/)
  })

  test('a needed folder appears: applied', async () => {
    const folder = folderWith()
    const plans = await Promise.all(['a', 'b'].map((name) => folder.plan(`*** Add File: d/${name}\n+1`)))
    await Promise.all(plans.map(carryOut))
    expect(folder.contents()).toEqual({ d: '/', 'd/a': '1\n', 'd/b': '1\n' })
  })
})

describe('patches of one file at once', () => {
  test('leave the first applied and the second refused', async () => {
    const folder = folderWith({ f: 'a\nb\n' })
    const plans = await Promise.all([folder.plan(update('f', '-a\n+A')), folder.plan(update('f'))])
    const [first, second] = await Promise.allSettled(plans.map(carryOut))
    expect([first.status, second.reason, folder.contents()]).toEqual([
      'fulfilled',
      expect.any(Refusal),
      { f: 'A\nb\n' },
    ])
  })

  test('lose no edit when they come from several processes', async () => {
    const folder = folderWith({ f: 'top\n' })
    const script = (name) => `for (let n = 0; n < 40; n++) {
      await patch('*** Update File: f\\n@@ top\\n+${name}' + n).then(() => console.log('${name}' + n), () => {})
    }`
    const warrantHome = folderWith().root
    const printed = await Promise.all(['a', 'b', 'c'].map((name) => inProcess(folder.root, warrantHome, script(name))))
    const { f, ...others } = folder.contents()
    expect(printed.join('')).not.toBe('')
    expect([f.split('\n').sort(), others]).toEqual([`top\n${printed.join('')}`.split('\n').sort(), {}])
  })
})

describe('generated bad patches', () => {
  const valid = envelope(everything)
  const noise = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 4 }),
    fc.constantFrom('\n', '\r', '\0', '/', '..', '@@'),
  )

  /** Whether the text applied. If not, it was refused and nothing changed. */
  async function applies(text) {
    const folder = folderWith(files)
    const check = (path) => {
      if (!path.startsWith(`${folder.root}/`)) throw new Refusal('Not granted.')
    }
    try {
      await carryOut(await planPatch(parsePatch(text), folder.root, check))
    } catch (error) {
      expect(error).toBeInstanceOf(Refusal)
      expect(folder.contents()).toEqual(files)
      return false
    }
    expect(Object.keys(folder.contents()).join()).not.toContain('.warrant-')
    return true
  }

  test('garbage is refused, in an envelope or not', async () => {
    const garbage = fc.array(noise).map((pieces) => pieces.join(''))
    const refused = fc.asyncProperty(fc.oneof(garbage, garbage.map(envelope)), async (text) => !(await applies(text)))
    await fc.assert(refused, { seed: 3, numRuns: Number(process.env['WARRANT_SEEDS'] ?? 60) })
  })

  test('a mutated patch applies or is refused with the files untouched', async () => {
    const lines = fc.constantFrom(...valid.split(/(?<=\n)/), '*** End of File\n')
    const mutation = fc.tuple(fc.nat(valid.length), fc.nat(4), fc.oneof(noise, lines), fc.boolean())
    const outcomes = { true: 0, false: 0 }
    const safe = fc.asyncProperty(fc.array(mutation, { minLength: 1, maxLength: 3 }), async (mutations) => {
      const text = mutations.reduce((text, [at, cut, inserted, atLineStart]) => {
        const start = atLineStart ? text.lastIndexOf('\n', at) + 1 : at
        return text.slice(0, start) + inserted + text.slice(atLineStart ? start : start + cut)
      }, valid)
      outcomes[await applies(text)]++
    })
    await fc.assert(safe, { seed: 3, numRuns: 600 })
    expect(Math.min(outcomes.true, outcomes.false)).toBeGreaterThan(30)
  })
})
