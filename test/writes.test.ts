import fs from 'node:fs'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import * as fc from 'fast-check'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { DEFAULT_CHECKS } from '../src/shared/evidence.ts'
import { connectModel } from './app.ts'
import { startKillable } from './killable.ts'
import { scratch } from './scratch.ts'

/** How many changes to files each kind makes: a guess, until one has run to its end. */
const LENGTHS = {
  patch: 60,
  undo: 60,
  redo: 60,
  landing: 150,
  'catch-up': 100,
  revert: 10,
  restore: 10,
  merge: 150,
  trial: 70,
}
const KINDS = Object.keys(LENGTHS)
/** A longer run: `WARRANT_SEEDS=1000 npx vitest run test/writes`. */
const SEEDS = Number(process.env.WARRANT_SEEDS ?? 5)
const FIRST = Number(process.env.WARRANT_FIRST_SEED ?? 1)
const SEEDS_PER_PROJECT = 5 * KINDS.length

/** Each version of a folder rewrites files to other lengths, and adds, deletes and moves one. */
const version = (folder, n) => ({
  ...Object.fromEntries([0, 1, 2].map((k) => [`${folder}/f${k}`, `${n}\n`.repeat(1 + ((n + k) % 3))])),
  [`${folder}/v${n}/added`]: `added ${n}\n`,
  [`${folder}/moved${n}`]: 'moved\n',
})

function patchTo(folder, n) {
  const [before, after] = [version(folder, n - 1), version(folder, n)]
  const lines = (sign, text) => text.replaceAll(/^(?=.)/gm, sign)
  const update = (name) => `*** Update File: ${name}\n@@\n${lines('-', before[name])}${lines('+', after[name])}`
  return (reply) =>
    reply.patch(
      `${update(`${folder}/f0`)}*** Delete File: ${folder}/v${n - 1}/added\n` +
        `*** Add File: ${folder}/v${n}/added\n+added ${n}\n${update(`${folder}/f1`)}` +
        `*** Update File: ${folder}/moved${n - 1}\n*** Move to: ${folder}/moved${n}\n${update(`${folder}/f2`).trimEnd()}`,
    )
}

const filesUnder = (root) =>
  fs
    .readdirSync(root, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? path.relative(root, path.join(entry.parentPath, entry.name)) : []))

const contentsOf = (root, folder) =>
  Object.fromEntries(
    filesUnder(path.join(root, folder)).map((name) => [
      `${folder}/${name}`,
      fs.readFileSync(path.join(root, folder, name), 'utf8'),
    ]),
  )

/** A project with a thread in its folder, and one in a worktree. Each kind of write takes a folder one version on. */
async function openWorld(apart) {
  const files = scratch()
  const model = await connectModel(files)
  // With the home on another file system, what a write removes waits in the project.
  if (apart && fs.existsSync('/dev/shm')) {
    const warrantHome = fs.mkdtempSync('/dev/shm/warrant-test-')
    onTestFinished(() => fs.rmSync(warrantHome, { recursive: true, force: true }))
    fs.cpSync(files.env.WARRANT_HOME, warrantHome, { recursive: true })
    files.env.WARRANT_HOME = warrantHome
  }
  const at = { local: 0, landed: 0, caught: 0, merged: 0 }
  for (const folder in at) for (const file of Object.entries(version(folder, 0))) files.write(...file)
  const commit = () => files.sh('git add -A; git commit -qm mine --allow-empty')
  commit()

  const world = { files, model, engine: await startKillable(files) }
  const call = (...args) => world.engine.call(...args)
  const choice = await call('folder/pick', { path: files.project, create: false })
  const { id: local, projectId } = await call('project/open', {
    choiceId: choice.id,
    useRepositoryRoot: false,
    mode: 'auto',
  })
  const { id: apartId } = await call('thread/create', { projectId })
  // The sandbox cannot show a worktree under /dev to its check.
  await call('thread/setMode', { threadId: apartId, mode: 'full-access' })
  const worktree = () => world.engine.summary(apartId).worktree

  async function lastTurn(threadId, count = 0) {
    const view = await world.engine.view(threadId)
    const turn = () => view.state.turns.at(-1)
    return world.engine.until(() => turn()?.id !== count && turn()?.receipt && turn())
  }
  async function run(threadId, method, params, ...steps) {
    const previous = (await world.engine.view(threadId)).state.turns.at(-1)?.id
    model.steps.splice(0, Infinity, ...steps)
    await call(method, { threadId, ...params })
    expect(await lastTurn(threadId, previous)).toMatchObject({ status: 'completed', error: null })
  }
  const turn = (threadId, ...steps) =>
    run(
      threadId,
      'turn/start',
      { text: 'Go.', ...(threadId === apartId && !worktree() && { worktree: { kind: 'files' } }) },
      ...steps,
    )
  const changedCount = async () => (await lastTurn(local)).receipt.changed.length
  const write = (threadId, root, folder, from, to, more) => ({
    ...{ threadId, root, folder, before: version(folder, from), after: version(folder, to) },
    ...more,
  })

  function patching(folder, step) {
    const n = ++at[folder]
    return write(local, files.project, folder, n - 1, n, {
      run: () => turn(local, step(n)),
      agrees: async (done) => expect(await changedCount()).toBe(done ? 7 : 0),
    })
  }

  async function reversing(action) {
    const { id: turnId } = await lastTurn(local)
    const [from, to] = action === 'undo' ? [at.local, at.local - 1] : [at.local - 1, at.local]
    return write(local, files.project, 'local', from, to, {
      run: () => call('undo/apply', { action, turnId, picked: [] }),
      agrees: async (done) =>
        expect((await lastTurn(local)).undo).toBe(done === (action === 'undo') ? 'undone' : 'ready'),
    })
  }

  /** Of one file, which the turn that is made here has changed. */
  async function reverting(isPutBack) {
    await writes.patch().run()
    const [scope, name] = [{ kind: 'turn', turnId: (await lastTurn(local)).id }, 'local/f1']
    const listed = async () =>
      (await call('changes/list', { threadId: local, scope })).files.find((file) => file.path === name)
    const revert = async () =>
      call('changes/revert', { threadId: local, scope, fileId: (await listed()).id, hunk: null })
    const patched = version('local', at.local)
    const reverted = { ...patched, [name]: version('local', at.local - 1)[name] }
    const revertId = isPutBack && (await revert())
    return write(local, files.project, 'local', at.local, at.local, {
      ...(isPutBack ? { before: reverted } : { after: reverted }),
      run: revertId ? () => call('changes/restore', { threadId: local, revertId }) : revert,
      agrees: async (done) => expect(Boolean(await listed())).toBe(done === isPutBack),
      tidy: () => files.write(name, patched[name]),
    })
  }

  function moveOn(root, folder) {
    fs.rmSync(path.join(root, folder), { recursive: true })
    for (const [name, text] of Object.entries(version(folder, ++at[folder]))) files.write(path.join(root, name), text)
  }

  function landing(method) {
    commit()
    moveOn(worktree().path, 'landed')
    const [head, { landed }] = [files.sh('git rev-parse HEAD'), worktree()]
    return write(apartId, files.project, 'landed', at.landed - 1, at.landed, {
      run: () => run(apartId, 'landing/start', { method, message: 'Land it' }),
      async agrees(done) {
        const { changes } = await call('landing/preview', { threadId: apartId, method })
        expect([changes.total > 0, worktree().landed, files.sh('git rev-parse HEAD') !== head]).toEqual(
          done ? [false, method, method !== 'apply'] : [true, landed, false],
        )
        if (!done || method !== 'apply') expect(files.sh('git status --short')).toBe('')
      },
    })
  }

  /** A conflict makes the worktree take in the user's newer files. */
  function catchingUp(method) {
    const { path: root } = worktree()
    const clash = path.join(root, 'README.md')
    moveOn(files.project, 'caught')
    files.write('README.md', `The user's ${at.caught}\n`)
    commit()
    files.write(clash, `The thread's ${at.caught}\n`)
    return write(apartId, root, 'caught', at.caught - 1, at.caught, {
      run: () => run(apartId, 'landing/handOver', { method }),
      async agrees(done) {
        const { changes } = await call('landing/preview', { threadId: apartId, method })
        expect([changes.files.map((file) => file.path), files.read(clash).includes('<<<<<<<')]).toEqual([
          ['README.md'],
          done,
        ])
        expect(files.read(clash)).toContain(`The thread's ${at.caught}\n`)
      },
      tidy: () => files.write(clash, files.read('README.md')),
    })
  }

  /** With a check, a landing first merges the user's newer files into the worktree, for a while. */
  async function trying(method) {
    const setChecks = (commands) => call('project/setChecks', { projectId, checks: { ...DEFAULT_CHECKS, ...commands } })
    await setChecks({ commands: ['true'] })
    moveOn(files.project, 'caught')
    const { run: land, agrees } = landing(method)
    return write(apartId, worktree().path, 'caught', at.caught - 1, at.caught, {
      ...{ journal: 'catch-up', run: land, agrees },
      tidy: () => setChecks(),
    })
  }

  let children = 0
  await turn(apartId)
  const writes = {
    patch: () => patching('local', (n) => patchTo('local', n)),
    undo: () => reversing('undo'),
    redo: () => reversing('redo'),
    revert: () => reverting(false),
    restore: () => reverting(true),
    landing,
    'catch-up': catchingUp,
    trial: trying,
    async merge() {
      const spawn = (reply) => reply.call('spawn_agent', { task: 'Write.', role: 'writer' })
      await turn(local, spawn, patchTo('merged', at.merged + 1))
      const agent = ++children
      return patching('merged', () => (reply) => reply.call('merge_agent', { agent }))
    },
  }
  return Object.assign(world, { writes })
}

const Seed = fc.record({
  share: fc.nat(1000),
  ms: fc.constantFrom(0, 0, 0, 1, 4),
  settlingAt: fc.option(fc.nat(15), { freq: 2 }),
  userEdits: fc.option(fc.nat(2), { freq: 2 }).map((k) => (k === 1 ? null : k)),
  method: fc.constantFrom('squash', 'merge', 'apply'),
})

async function killOnce(world, kind, { share, ms, settlingAt, userEdits, method }) {
  const { files, model } = world
  const { threadId, root, folder, before, after, run, agrees, tidy, journal = kind } = await world.writes[kind](method)
  const journals = path.join(files.env.WARRANT_HOME, 'journal')
  const isWhole = (contents) => [before, after].some((whole) => isDeepStrictEqual(whole, contents))

  await world.engine.setFuse({ kind: journal, at: Math.floor((share / 1001) * lengths[kind]), ms })
  await Promise.race([run(), world.engine.dead])
  await world.engine.kill()
  count(`${kind}: kills`)
  const wasTorn = !isWhole(contentsOf(root, folder))
  if (wasTorn) count(`${kind}: with the files half written`)
  if (fs.readdirSync(journals).length > 0) count(`${kind}: with a journal open`)

  const mine = userEdits !== null && kind !== 'trial' && `${folder}/f${userEdits}`
  if (mine) fs.appendFileSync(path.join(root, mine), 'mine\n')
  const edited = mine && fs.readFileSync(path.join(root, mine), 'utf8')
  world.engine = await startKillable(files, { kind: 'settling', at: settlingAt })
  if (!world.engine) count('kills while settling')
  world.engine ??= await startKillable(files)
  await world.engine.setFuse({ kind: journal })

  const found = contentsOf(root, folder)
  // The user never edits this file.
  const done = found[`${folder}/f1`] === after[`${folder}/f1`]
  if (done) count(`${kind}: finished`)
  const whole = done ? after : before
  expect(found).toEqual({ ...whole, ...(mine && { [mine]: edited }) })
  const leftovers = [root, files.project].flatMap(filesUnder).filter((name) => /\.warrant-|\.lock$/.test(name))
  expect([leftovers, fs.readdirSync(journals)], world.engine.stderr()).toEqual([[], []])
  const { items } = (await world.engine.view(threadId)).state
  if (wasTorn)
    expect(items.findLast(({ body }) => body.type === 'notice').body.text).toMatch(done ? /complete/ : /taken back/)
  if (mine) fs.writeFileSync(path.join(root, mine), whole[mine])
  if (!mine || !['patch', 'merge'].includes(kind)) await agrees(done)

  if (!done) {
    await run()
    lengths[kind] = (await world.engine.setFuse(null)) ?? lengths[kind]
    expect(contentsOf(root, folder)).toEqual(after)
    if (!mine) await agrees(true)
    if (wasTorn && kind === 'patch') expect(model.requests.at(-1).text).toContain('A patch was cut off')
  }
  await tidy?.()
  // The turn's last word on that file is the user's edit, which the next undo would leave.
  if (mine && done && kind === 'patch') await (await world.writes.patch()).run()
}

const [lengths, counts] = [{ ...LENGTHS }, {}]
const count = (what) => (counts[what] = (counts[what] ?? 0) + 1)
afterAll(() => {
  if (process.env.WARRANT_SEEDS) console.log(counts)
})

const seeds = Array.from({ length: SEEDS }, (_, n) => FIRST + n)
test.for([...Map.groupBy(seeds, (_, n) => Math.floor(n / SEEDS_PER_PROJECT)).values()].map((some) => [some[0], some]))(
  'killed while it writes several files, the engine finishes the write or takes it back (from seed %i)',
  { timeout: 60_000 + SEEDS_PER_PROJECT * 60_000 },
  async ([first, some]) => {
    const world = await openWorld(Math.floor(first / SEEDS_PER_PROJECT) % 2 === 0)
    for (const [n, seed] of some.entries()) {
      const [choices] = await fc.sample(fc.noBias(Seed), { seed, numRuns: 1 })
      const kind = KINDS[n % KINDS.length]
      await killOnce(world, kind, choices).catch((error) => {
        error.message = `Seed ${seed} (${kind}, ${JSON.stringify(choices)}): ${error.message}`
        throw error
      })
    }
    await world.engine.kill()
  },
)
