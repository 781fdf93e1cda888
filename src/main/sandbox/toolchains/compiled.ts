import { delimiter, join } from 'node:path'
import { looksSecret } from '../../system/environment.ts'
import { OF_JDK } from './programs.ts'
import { within, type Tool, type User } from './tool.ts'

const words = (...all: (string | false | null | undefined)[]): string => all.filter(Boolean).join(' ')

/** The user's options for a JVM, without credentials and without a proxy that the sandbox cannot reach. */
function ownOptions(options: string | undefined): string | undefined {
  const kept = options?.replaceAll(/-D[^\s=]*(proxy|pass|token|secret|key)[^\s=]*=("[^"]*"|'[^']*'|\S)*/gi, '').trim()
  return kept && !looksSecret('', kept) ? kept : undefined
}

export function cargo({ env, home }: User): Tool {
  const folder = env['CARGO_HOME'] || join(home, '.cargo')
  const keeps =
    /^((source|target|profile|alias|net|patch|resolver|unstable|env)\..+|registries\.[^.]+\.(index|protocol)|registry\.default|build\.(jobs|rust(doc)?flags|target|incremental))$/
  // At another path, every dependency would be built again after each of the user's own builds.
  const inPlace = { locks: ['.package-cache', '.package-cache-mutate'] }
  return {
    caches: [{ name: 'cargo', folder, parts: ['registry', 'git'], inPlace }],
    fetches: /\bcargo\b/,
    settings: within(folder, 'config.toml config').map((file) => ({ file, format: 'toml', keeps })),
    variables: ({ at }) => ({ CARGO_HOME: at('cargo'), CARGO_INSTALL_ROOT: at('.') }),
  }
}

export function go({ env, home, config, library, settingIn }: User): Tool {
  const file = env['GOENV'] || join(library('Application Support') ?? config, 'go/env')
  const setting = (name: string): string | undefined => env[name] || settingIn(file, name)
  const workspace = setting('GOPATH')?.split(delimiter)[0] || join(home, 'go')
  const keeps = /^(GO(PROXY|PRIVATE|NO\w+|SUMDB|INSECURE|FLAGS|TOOLCHAIN|EXPERIMENT|111MODULE|VCS)|CGO_\w+|CC|CXX)$/
  return {
    reads: env['GOROOT'] ? within(env['GOROOT'], 'bin lib src pkg VERSION go.env') : [],
    caches: [{ name: 'go/pkg/mod', folder: setting('GOMODCACHE') || join(workspace, 'pkg/mod') }],
    fetches: /\bgo (build|test|run|vet|mod|get|install|generate|list|tool|version)\b/,
    settings: [{ file, format: 'lines', keeps, config: 'go/env' }],
    variables: ({ at, copyOf }) => ({
      GOPATH: at('go'),
      GOBIN: undefined,
      GOMODCACHE: at('go/pkg/mod'),
      GOCACHE: at('go-build'),
      GOENV: copyOf(file),
    }),
  }
}

/** A JVM heeds neither the proxy's variables nor TMPDIR. */
export const java = ({ env, home, library }: User): Tool => ({
  reads: [
    ...(env['JAVA_HOME'] ? within(env['JAVA_HOME'], OF_JDK.join(' ')) : []),
    library('Java/JavaVirtualMachines') ?? join(home, '.jdks'),
    join(env['SDKMAN_CANDIDATES_DIR'] || join(home, '.sdkman/candidates'), 'java'),
  ],
  variables({ proxyPort, temporary }) {
    const proxy = (scheme: string) =>
      proxyPort !== null && `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${proxyPort}`
    const own = ownOptions(env['JAVA_TOOL_OPTIONS'])
    const options = words(own, proxy('http'), proxy('https'), temporary !== '/tmp' && `"-Djava.io.tmpdir=${temporary}"`)
    return { JAVA_TOOL_OPTIONS: options || undefined }
  },
})

export function maven({ env, home, settingIn }: User): Tool {
  const file = join(home, '.m2/settings.xml')
  const named = /-Dmaven\.repo\.local=(\S+)/.exec(env['MAVEN_OPTS'] ?? '')?.[1] ?? settingIn(file, 'localRepository')
  // From 3.9 on it ignores the JVM's proxy without these.
  const proxy = '-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true'
  return {
    reads: [join(home, '.m2/toolchains.xml')],
    caches: [
      { name: 'maven', folder: named || join(home, '.m2/repository') },
      { name: 'maven-home', folder: env['MAVEN_USER_HOME'] || join(home, '.m2'), parts: ['wrapper'] },
    ],
    fetches: /\bmvnw?\b/,
    settings: [{ file, format: 'maven', keeps: /^(mirrors|profiles|activeProfiles|pluginGroups|offline)$/ }],
    variables: ({ at, copyOf }) => ({
      MAVEN_OPTS: words(ownOptions(env['MAVEN_OPTS']), `-Dmaven.repo.local=${at('maven')}`, proxy),
      MAVEN_USER_HOME: at('maven-home'),
      ...(copyOf(file) && { MAVEN_ARGS: words(ownOptions(env['MAVEN_ARGS']), `--settings ${copyOf(file)}`) }),
    }),
  }
}

export function gradle({ env, home }: User): Tool {
  const folder = env['GRADLE_USER_HOME'] || join(home, '.gradle')
  const keeps = /^(org\.gradle\.(java\..+|jvmargs|parallel|caching|daemon|workers\.max|configuration-cache))$/
  return {
    caches: [{ name: 'gradle', folder, parts: ['caches/modules-2', 'wrapper', 'jdks'] }],
    fetches: /\bgradlew?\b/,
    settings: [{ file: join(folder, 'gradle.properties'), format: 'lines', keeps }],
    variables: ({ at }) => ({ GRADLE_USER_HOME: at('gradle'), GRADLE_OPTS: ownOptions(env['GRADLE_OPTS']) }),
  }
}
