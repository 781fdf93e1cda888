import { Fragment } from 'react'
import { formatCount } from './numbers.ts'
import { Literal } from './Revealed.tsx'

/** The first few by name, and the rest by number. */
export function Paths({ paths, named = 8 }: { paths: string[]; named?: number }) {
  return (
    <>
      {paths.slice(0, named).map((path, index) => (
        <Fragment key={path}>
          {index > 0 && ', '}
          <Literal text={path} />
        </Fragment>
      ))}
      {paths.length > named && ` and ${formatCount(paths.length - named)} more`}
    </>
  )
}
