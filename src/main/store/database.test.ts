import fs from 'node:fs'
import { expect, test } from 'vitest'
import * as z from 'zod'
import { scratch } from '../../../test/scratch.ts'
import { Database } from './database.ts'

const FIRST = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')"
const SECOND = "ALTER TABLE notes ADD COLUMN kind TEXT DEFAULT 'plain'"
const rows = (db) => db.all(z.unknown(), 'SELECT * FROM notes')

function written(steps) {
  const files = scratch()
  const file = files.at('~/data.db')
  new Database(file, steps).close()
  return { files, file }
}

test('a migration keeps the data, and is preceded by a backup in the old format', () => {
  const { files, file } = written([FIRST])
  expect(rows(new Database(file, [FIRST, SECOND]))).toEqual([{ text: 'kept', kind: 'plain' }])
  const backup = fs.readdirSync(files.home).find((name) => name.endsWith('.backup'))
  expect(rows(new Database(files.at(`~/${backup}`), [FIRST]))).toEqual([{ text: 'kept' }])
  expect(fs.statSync(file).mode & 0o777).toBe(0o600)
})

test('a migration that fails leaves the old format whole', () => {
  const { file } = written([FIRST])
  expect(() => new Database(file, [FIRST, `${SECOND}; NONSENSE`])).toThrow('untouched')
  expect(rows(new Database(file, [FIRST]))).toEqual([{ text: 'kept' }])
})

test('a database from a newer version, or a file that is none, is refused and untouched', () => {
  const { file } = written([FIRST, SECOND])
  const before = fs.readFileSync(file)
  expect(() => new Database(file, [FIRST])).toThrow('newer Warrant')
  expect(fs.readFileSync(file).equals(before)).toBe(true)

  fs.writeFileSync(file, 'words '.repeat(1000))
  expect(() => new Database(file, [FIRST])).toThrow('is damaged (file is not a database)')
  expect(fs.readFileSync(file, 'utf8')).toBe('words '.repeat(1000))
})

test('nothing is published before the commit, or after a rollback', () => {
  const db = new Database(written([FIRST]).file, [FIRST])
  const heard = []
  db.transaction(() => {
    db.transaction(() => db.afterCommit(() => heard.push('published')))
    heard.push('written')
  })
  const failing = () => {
    db.afterCommit(() => heard.push('never'))
    db.run('NONSENSE')
  }
  expect(() => db.transaction(failing)).toThrow()
  expect(heard).toEqual(['written', 'published'])
})
