package io.github.redislock.strategy;

import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.RedisLock;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.Occupancy;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Runs an earlier release beside this one on the same keys. {@code -Dreleased.jar} names its core jar. */
@EnabledIfSystemProperty(named = "released.jar", matches = ".+")
class ReleasedVersionTest {

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource({
        "TOKEN_LETTUCE, noeviction",
        "TOKEN_JEDIS, volatile-lru",
        "TIMESTAMP_LETTUCE, volatile-lru",
        "TIMESTAMP_JEDIS, noeviction"
    })
    void eachKindExcludesTheOtherVersionInBothDirections(Stack stack, String policy) throws Exception {
        RedisServer server = rig.server("maxmemory 100mb", "maxmemory-policy " + policy);
        RedisLock current = rig.lock(stack, Endpoint.at(server.port()), LockSettings.defaults());
        RedisLock old = released(stack, server);

        for (List<RedisLock> pair : List.of(List.of(old, current), List.of(current, old))) {
            RedisLock first = pair.get(0);
            RedisLock second = pair.get(1);
            for (AnyKind kind : AnyKind.values()) {
                LockHandle holder = kind.of(first, "k").renewing(ofMillis(600)).acquire(Rig.LONG);
                boolean admitsTwo = kind == AnyKind.SHARED || kind == AnyKind.SEMAPHORE;
                LockHandle companion = admitsTwo ? kind.of(second, "k").acquire(Duration.ZERO) : holder;
                assertThat(second.semaphore("k", 2).tryAcquire()).isEmpty();
                CompletableFuture<LockHandle> waiter =
                        inThread(() -> second.mutex("k").acquire(Rig.LONG));
                throughout(ofMillis(700), () -> holder.isHeld() && !waiter.isDone());
                holder.close();
                companion.close();
                assertThat(waiter.get(1, SECONDS).fencingToken()).isGreaterThan(companion.fencingToken());
                waiter.join().close();
            }
            assertThat(first.tryLock("named", "id", 60_000)).isTrue();
            assertThat(second.tryLock("named", "id", 60_000)).isFalse();
            assertThat(second.releaseLock("named", "id")).isTrue();
            if (first == current && !policy.equals("noeviction")) {
                // The old version leaves the ledger alone, so its release looks like an eviction. See the changelog.
                assertThat(first.releaseLock("named", "id")).isTrue();
            }
            assertThat(first.tryLock("named", "next", 60_000)).isTrue();
            assertThat(first.releaseLock("named", "next")).isTrue();
        }

        Occupancy occupancy = new Occupancy();
        inParallel(8, thread -> {
            for (int i = 0; i < 100; i++) {
                LockHandle handle =
                        (thread % 2 == 0 ? old : current).mutex("hot").acquire(Rig.LONG);
                occupancy.visit();
                handle.close();
            }
        });
        assertThat(occupancy.most()).isOne();
    }

    @Test
    void aHolderWhoseKeyTheOldVersionGrantedAfterARestartHasLostIt() throws Exception {
        RedisServer server = rig.server();
        Relay relay = rig.relay(server);
        LockHandle holder = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(relay.port()), LockSettings.defaults())
                .mutex("k")
                .acquire(Rig.LONG);
        relay.refuse();
        server.restart();

        released(Stack.TOKEN_JEDIS, server).mutex("k").acquire(Rig.LONG).close();
        relay.heal();

        assertThat(Rig.lossOf(holder)).succeedsWithin(ofSeconds(2));
    }

    private RedisLock released(Stack stack, RedisServer server) throws Exception {
        ClassLoader withoutOurs = new ClassLoader(getClass().getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("io.github.redislock")) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }

            @Override
            public @Nullable URL getResource(String name) {
                return name.startsWith("io/github/redislock") ? null : super.getResource(name);
            }
        };
        URL[] jar = {Path.of(System.getProperty("released.jar")).toUri().toURL()};
        Object lock = rig.own(new URLClassLoader(jar, withoutOurs))
                .loadClass("io.github.redislock.strategy." + (stack.isToken() ? "Token" : "Timestamp") + "RedisLock")
                .getConstructor(StringRedisTemplate.class)
                .newInstance(rig.template(stack.client, Endpoint.at(server.port())));
        return rig.own(adapt(lock, RedisLock.class));
    }

    /** Makes an object of the other release answer to this release's interface of the same name. */
    private static <T> T adapt(Object old, Class<T> type) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    Method theirs = old.getClass()
                            .getClassLoader()
                            .loadClass(type.getName())
                            .getMethod(method.getName(), method.getParameterTypes());
                    try {
                        Object result = theirs.invoke(old, arguments);
                        if (result instanceof Optional<?> handle) {
                            return handle.map(present -> adapt(present, LockHandle.class));
                        }
                        return method.getReturnType().isInterface() ? adapt(result, method.getReturnType()) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
