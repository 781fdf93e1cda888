import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ThreadId } from '../../shared/ids.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { Journal } from './journal.ts'
import { Log } from './log.ts'

/** A journal in a home of its own, for a test without an engine. */
export async function withJournal<Result>(work: (journal: Journal) => Promise<Result>): Promise<Result> {
  const warrantHome = new WarrantHome({ WARRANT_HOME: fs.mkdtempSync(join(tmpdir(), 'warrant-journal-')) })
  const log = new Log(warrantHome, 'write', { kind: 'patch', threadId: ThreadId.parse('thread') })
  try {
    return await work(new Journal(log))
  } finally {
    log.close()
    fs.rmSync(warrantHome.root, { recursive: true })
  }
}
