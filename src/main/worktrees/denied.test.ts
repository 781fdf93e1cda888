import { expect, test } from 'vitest'
import { lossesOf, removeWorktree, restoreWorktree } from './archive.ts'
import { repositoryWith } from './project.test.fixture.ts'

// Nothing is denied to root, for whom test/sandbox-other-user.test.ts runs this as an ordinary user.
test.skipIf(process.getuid?.() === 0)(
  'an unreadable file or a read-only folder blocks neither a worktree nor its archiving, and a landing names them',
  async () => {
    const { checkout, sh, start, inside, landWork, erase, usersFiles, exists } = repositoryWith({ 'fixed/a': 'a\n' })
    sh('echo private > private; chmod 0 private')
    const worktree = await start()
    inside(
      worktree,
      'echo own > fixed/a; echo b > fixed/b; echo sealed > sealed; chmod 0 sealed; chmod a-w fixed; mkdir -m 0 shut',
    )
    await removeWorktree(checkout, worktree)
    expect((await lossesOf(checkout, worktree)).files).toEqual(['sealed', 'shut/'])
    await restoreWorktree(checkout, worktree)
    await expect(landWork(worktree, 'apply')).rejects.toThrow('You may not read sealed')

    expect(inside(worktree, 'chmod u+r sealed; cat fixed/* sealed')).toBe('own\nb\nsealed\n')
    sh('rm -f private; chmod a-w fixed')
    const before = usersFiles()
    await expect(landWork(worktree, 'squash')).rejects.toThrow(/fixed is read-only for you. Nothing was changed/)
    expect(usersFiles()).toEqual(before)
    sh('chmod u+w fixed')
    await erase(worktree)
    expect([sh('git show warrant/task:fixed/b'), exists('~/.warrant/worktrees')]).toEqual(['b\n', false])
  },
)
