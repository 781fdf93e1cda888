import { create } from 'zustand'
import type { TestEntry, TestGroup } from '../../../shared/evidence.ts'
import type { RunId, ThreadId, TurnId } from '../../../shared/ids.ts'

/** Says where a group of tests is read. */
export interface GroupPlace {
  threadId: ThreadId
  proofId: RunId
  group: TestGroup
}

export interface OpenedTest extends GroupPlace {
  test: TestEntry
  /** Set where the test can be accepted or marked as known. */
  turnId: TurnId | null
}

/** Kept apart from the receipt, so that a test stays open when the checks end and its receipt is replaced. */
export const useOpenedTest = create<OpenedTest | null>(() => null)

export const openTest = (opened: OpenedTest | null) => useOpenedTest.setState(opened, true)
