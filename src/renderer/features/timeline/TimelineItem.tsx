import type { ComponentProps } from 'react'
import { OpenScope } from '../../state/opened.ts'
import { ItemRow } from './ItemRow.tsx'

/** An item in the timeline, where a search can find it and what is opened in it is remembered. */
export function TimelineItem(props: ComponentProps<typeof ItemRow>) {
  return (
    <div data-position={props.item.position}>
      <OpenScope value={props.item.id}>
        <ItemRow {...props} />
      </OpenScope>
    </div>
  )
}
