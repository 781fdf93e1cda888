import type { ComponentProps } from 'react'
import { ItemRow } from './ItemRow.tsx'
import { OpenScope } from './opened.ts'

/** An item in the timeline, where a search can find it and what is opened in it is remembered. */
export function PlacedItem(props: ComponentProps<typeof ItemRow>) {
  return (
    <div data-position={props.item.position}>
      <OpenScope value={props.item.id}>
        <ItemRow {...props} />
      </OpenScope>
    </div>
  )
}
