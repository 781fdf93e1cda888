import { expect, test } from 'vitest'
import { bytesOf, overCap } from './storage-cap.ts'

const DAY = 24 * 3_600_000
const now = 100 * DAY

/** A turn alone holds its `bytes`, and `base` is what all of a project's turns share. */
function project(name, base, sizes, { daysAgo = 0, logs = [] } = {}) {
  const made = (kind) => (bytes, n) => ({ name: `${kind}${n}`, bytes, at: now - daysAgo * DAY - 100 + n, undoes: true })
  const own = { owners: sizes.map(made(name)), logs: logs.map(made(`${name}-log`)) }
  return { ...own, bytes: base + bytesOf([...own.owners, ...own.logs]) }
}

async function dropped(...projects) {
  const freedBy = async (owners) => bytesOf(owners)
  const { owners, logs } = await overCap({ cap: 1000, bytes: bytesOf(projects), now, projects, freedBy })
  return [...logs, ...owners].map(({ name }) => name)
}

const turns = (count, bytes) => Array(count).fill(bytes)

test('nothing goes under the cap, however old it is', async () => {
  expect(await dropped(project('a', 0, turns(9, 100), { daysAgo: 90 }))).toEqual([])
})

test('a project within its share pays nothing for another’s bulk, though its turns are the older', async () => {
  const small = project('small', 0, turns(20, 15), { daysAgo: 3, logs: [50] })
  expect(await dropped(small, project('photos', 5000, [0]))).toEqual([])
  expect(await dropped(small, project('big', 0, turns(8, 100)))).toEqual(['big0', 'big1', 'big2'])
})

test('what one project cannot give up is never taken from the others', async () => {
  const photos = project('photos', 5000, [0])
  expect(await dropped(project('half', 0, turns(20, 40)), photos)).toEqual([])
  expect(await dropped(project('a', 0, turns(11, 100)), photos)).toEqual(['a0', 'a1'])
})

test('a project that has given up its old undos does not pay for them again with recent ones', async () => {
  const [old, recent] = [project('old', 0, [900], { daysAgo: 8 }), project('recent', 0, turns(10, 30))]
  const both = { bytes: old.bytes + recent.bytes, owners: [...old.owners, ...recent.owners], logs: [] }
  expect(await dropped(both, project('big', 0, turns(8, 100)))).toEqual(['old0', 'big0', 'big1'])
})

test('a project that alone exceeds the cap keeps its five latest undos', async () => {
  expect(await dropped(project('a', 0, turns(7, 600)))).toEqual(['a0', 'a1'])
})

test('undos and logs that free next to nothing stay, also beside one that frees much', async () => {
  expect(await dropped(project('a', 5000, turns(30, 0.1), { logs: turns(30, 0.1) }))).toEqual([])
  expect(await dropped(project('a', 5000, [0.1, 0.1, 400, ...turns(9, 0.1)]))).toEqual(['a2'])
})

test('logs go before undos, and what is over a week old before what is recent', async () => {
  expect(await dropped(project('a', 0, turns(8, 100), { logs: [300] }))).toEqual(['a-log0'])
  const old = project('old', 0, turns(3, 100), { daysAgo: 8 })
  expect(await dropped(old, project('big', 0, turns(8, 100)))).toEqual(['old0', 'old1'])
})

test('many small old projects cannot fill the disk between them', async () => {
  const projects = turns(200, 10).map((bytes, n) => project(`p${n}-`, 0, [bytes], { daysAgo: 30 }))
  expect(await dropped(...projects)).toHaveLength(110)
})
