package io.github.redislock.redis;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** What a native image must keep: the scripts, and the factory fields that the drivers read. */
final class LockRuntimeHints implements RuntimeHintsRegistrar {

    static final String LETTUCE_FACTORY = "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory";
    static final String JEDIS_FACTORY = "org.springframework.data.redis.connection.jedis.JedisConnectionFactory";

    @Override
    @SuppressWarnings("removal") // Its replacement does not exist in Spring 6.
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
        hints.resources().registerPattern("io/github/redislock/strategy/*.lua");
        for (String factory : List.of(LETTUCE_FACTORY, JEDIS_FACTORY)) {
            hints.reflection().registerTypeIfPresent(classLoader, factory, MemberCategory.DECLARED_FIELDS);
        }
    }
}
