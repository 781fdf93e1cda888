import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { trustedFolders } from './trusted-path.ts'

test('a PATH loses its relative folders, and all that lead into or through a writable one', async () => {
  const { at, sh, project } = scratch()
  sh('mkdir bin ~/bin; ln -s "$PWD/bin" ~/into; ln -s ~/bin hop; ln -s "$PWD/hop" ~/through; ln -s ~/bin ~/beside')
  const folders = ['', 'bin', ...['bin', 'not-yet', '~/into', '~/through', '~/bin', '~/beside'].map(at)]
  expect(await trustedFolders(folders.join(':'), [project])).toEqual([at('~/bin'), at('~/beside')])
})
