package io.github.redislock.internal.transport.direct;

import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** What a native image must keep: the scripts, and the factory fields that the drivers read. */
final class LockRuntimeHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
        hints.resources().registerPattern("io/github/redislock/internal/script/*.lua");
        hints.resources().registerPattern("io/github/redislock/internal/transport/**/*.lua");
        hints.reflection()
                .registerTypeIfPresent(
                        classLoader, DirectTransport.LETTUCE_FACTORY, type -> type.withField("configuration"))
                .registerTypeIfPresent(
                        classLoader,
                        DirectTransport.JEDIS_FACTORY,
                        type -> type.withField("configuration").withField("clientConfig"));
    }
}
