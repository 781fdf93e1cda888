import {
  Archive,
  Check,
  CircleQuestionMark,
  Dices,
  Equal,
  Flag,
  type LucideIcon,
  TriangleAlert,
  UserCheck,
  X,
} from 'lucide-react'
import type { Proof, TestGroup, Weakening } from '../../../shared/evidence.ts'
import { counted, formatCount } from '../../ui/format.ts'

/** What a reviewer can decide about a test. */
interface Resolution {
  method: 'checks/accept' | 'checks/markKnown'
  label: string
  /** The label for the whole group, where one call settles it. */
  all?: string
}

interface Look {
  icon: LucideIcon
  /** A group that is `bad` or `warn` stands between the change and Verified, and gets a row for each test. */
  tone: 'bad' | 'warn' | 'good' | 'soft'
  words: (count: number, past: boolean) => string
  resolution?: Resolution
}

const accept: Resolution = { method: 'checks/accept', label: 'Accept', all: 'Accept all' }
const markKnown: Resolution = { method: 'checks/markKnown', label: 'Mark as known' }

const fail = (count: number, past: boolean) => (past ? 'failed' : count === 1 ? 'fails' : 'fail')
const pass = (count: number, past: boolean) => (past ? 'passed' : count === 1 ? 'passes' : 'pass')
const were = (count: number) => (count === 1 ? 'was' : 'were')

export const groups: Record<TestGroup, Look> = {
  newlyFailing: { icon: X, tone: 'bad', words: (count) => counted(count, 'new failure') },
  failing: {
    icon: X,
    tone: 'bad',
    words: (count, past) => `${formatCount(count)} ${fail(count, past)}`,
    resolution: markKnown,
  },
  alreadyFailing: {
    icon: X,
    tone: 'bad',
    words: (count) => `${formatCount(count)} failed before this change too`,
    resolution: { ...markKnown, all: 'Mark all as known' },
  },
  weakened: {
    icon: TriangleAlert,
    tone: 'warn',
    words: (count) => `${formatCount(count)} ${were(count)} weakened`,
    resolution: accept,
  },
  uncompared: {
    icon: CircleQuestionMark,
    tone: 'warn',
    words: (count) => `${counted(count, 'file')} of tests or their settings ${were(count)} changed, and not compared`,
    resolution: accept,
  },
  flaky: { icon: Dices, tone: 'soft', words: (count) => counted(count, 'flaky test') },
  failWithoutChange: {
    icon: Check,
    tone: 'good',
    words: (count, past) => `${formatCount(count)} ${fail(count, past)} without this change`,
  },
  passWithoutChange: {
    icon: Equal,
    tone: 'soft',
    words: (count, past) => `${counted(count, 'new test')} ${pass(count, past)} without this change too`,
  },
  retired: {
    icon: Archive,
    tone: 'soft',
    words: (count) => `${formatCount(count)} ${were(count)} removed, renamed or skipped, but would still pass`,
  },
  known: { icon: Flag, tone: 'soft', words: (count) => counted(count, 'known failure') },
  accepted: { icon: UserCheck, tone: 'soft', words: (count) => `${formatCount(count)} accepted as intended` },
}

export const weakenings: Record<Weakening, string> = {
  removed: 'It was removed.',
  skipped: 'It is skipped.',
  bent: 'It failed, and was changed until it passed.',
  rewritten: 'It was rewritten to expect other behaviour.',
  stopped: 'The code keeps it from running.',
  settings: 'It passes only under the new test settings.',
}

export const hasGroup = (proof: Proof | null, ...names: TestGroup[]) =>
  proof?.groups.some(({ group }) => names.includes(group)) ?? false

export const noneWeakened = (proof: Proof) =>
  proof.compared && !hasGroup(proof, 'weakened', 'retired', 'accepted', 'uncompared')
