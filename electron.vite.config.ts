import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'

/** The licences of the bundled packages, which must travel with their code. */
const license = { fileName: 'licenses.md' }

// Only the packages under "dependencies" are loaded at run time; the rest are bundled, which starts faster.
export default defineConfig({
  main: {
    build: {
      license,
      rolldownOptions: {
        input: {
          desktop: 'src/main/desktop/main.ts',
          cli: 'src/main/cli/main.ts',
          'syntax-worker': 'src/main/code/syntax-worker.ts',
          'page-worker': 'src/main/web/page-worker.ts',
          'image-worker': 'src/main/system/image-worker.ts',
        },
        output: { chunkFileNames: '[name]-[hash].js' },
      },
    },
  },
  preload: {
    // A sandboxed window can load only CommonJS.
    build: { rolldownOptions: { input: { bridge: 'src/preload/bridge.ts' }, output: { format: 'cjs' } } },
  },
  renderer: { plugins: [react()], build: { license, minify: true, chunkSizeWarningLimit: 2000 } },
})
