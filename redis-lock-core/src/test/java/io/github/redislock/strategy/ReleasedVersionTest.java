package io.github.redislock.strategy;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static io.github.redislock.testkit.Threads.inParallel;
import static io.github.redislock.testkit.Threads.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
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
import io.github.redislock.testkit.ServerGroup;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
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

/** Runs the last release beside this one on the same keys. {@code -Dreleased.jar} names its core jar, which CI builds. */
@EnabledIfSystemProperty(named = "released.jar", matches = ".+")
class ReleasedVersionTest {

    private static final LockSettings UPGRADING = LockSettings.defaults().withFullGrace(true);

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
        RedisLock old = released(stack, Endpoint.at(server.port()));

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
            try (LockHandle both = first.semaphore("pool", 3, 2).acquire(Rig.LONG)) {
                assertThat(second.semaphore("pool", 3, 2).tryAcquire()).isEmpty();
                second.semaphore("pool", 3, 1).acquire(Duration.ZERO).close();
                assertThat(both.isHeld()).isTrue();
            }
            String deadline = "" + (System.currentTimeMillis() + 60_000);
            assertThat(first.lock("deadline", deadline)).isTrue();
            assertThat(second.lock("deadline", deadline)).isFalse();
            second.unlock("deadline", deadline);
            String minimum = "minimum " + (first == old);
            first.mutex(minimum).holdingAtLeast(ofMinutes(1)).acquire(Rig.LONG).close();
            assertThat(second.mutex(minimum).tryAcquire()).isEmpty();
            assertThat(first.tryLock("named", "id", 60_000)).isTrue();
            assertThat(second.tryLock("named", "id", 60_000)).isFalse();
            assertThat(second.releaseLock("named", "id")).isTrue();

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

    @ParameterizedTest
    @CsvSource({"TOKEN_LETTUCE, noeviction", "TIMESTAMP_JEDIS, volatile-lru"})
    void withTheFullGraceBothVersionsKeepTheirLocksThroughARestart(Stack stack, String policy) throws Exception {
        RedisServer server = rig.server("maxmemory 100mb", "maxmemory-policy " + policy);
        Relay slow = rig.relay(server);
        RedisLock current = rig.lock(stack, Endpoint.at(server.port()), UPGRADING);
        RedisLock old = released(stack, Endpoint.at(slow.port()));
        List<LockHandle> ofOld = holdEveryKind(old, "old ");
        List<LockHandle> ofCurrent = holdEveryKind(current, "current ");
        slow.refuse();

        server.restart();
        throughout(ofSeconds(3), () -> !Rig.takes(current, "old MUTEX"));
        slow.heal();

        assertKeptFrom(ofOld, current);
        assertKeptFrom(ofCurrent, old);
        assertThat(current.tryLock("old named", "rival", 1000) || old.tryLock("current named", "rival", 1000))
                .isFalse();
    }

    @Test
    void bothVersionsKeepTheirLocksOnAClusterThatEvictsThem() throws Exception {
        ServerGroup group = rig.own(ServerGroup.cluster(3, true, "maxmemory 100mb", "maxmemory-policy volatile-lru"));
        RedisLock old = released(Stack.TIMESTAMP_JEDIS, Endpoint.cluster(group));
        RedisLock current = rig.lock(Stack.TOKEN_LETTUCE, Endpoint.cluster(group), UPGRADING);
        List<LockHandle> ofOld = holdEveryKind(old, "old ");
        List<LockHandle> ofCurrent = holdEveryKind(current, "current ");

        for (RedisServer primary : group.primaries()) {
            primary.call("CONFIG", "SET", "maxmemory", 1);
            eventually(() -> primary.info("db0").contains("expires=0"));
            primary.call("CONFIG", "SET", "maxmemory", "100mb");
        }

        assertKeptFrom(ofOld, current);
        assertKeptFrom(ofCurrent, old);
    }

    private static List<LockHandle> holdEveryKind(RedisLock lock, String prefix) throws InterruptedException {
        List<LockHandle> handles = new ArrayList<>();
        for (AnyKind kind : AnyKind.values()) {
            handles.add(kind.of(lock, prefix + kind).acquire(Rig.LONG));
        }
        assertThat(lock.tryLock(prefix + "named", "id", 60_000)).isTrue();
        return handles;
    }

    private static void assertKeptFrom(List<LockHandle> handles, RedisLock rival) throws InterruptedException {
        rival.mutex("free").acquire(Rig.LONG).close();
        assertThat(handles)
                .allMatch(handle -> rival.mutex(handle.key()).tryAcquire().isEmpty() && handle.isHeld());
    }

    /** With the settings that the changelog gives for the upgrade. */
    private RedisLock released(Stack stack, Endpoint endpoint) throws Exception {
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
        ClassLoader theirs = rig.own(new URLClassLoader(jar, withoutOurs));
        Class<?> settings = theirs.loadClass(LockSettings.class.getName());
        Object noAcks = settings.getMethod("withReplicaAcks", Integer.class)
                .invoke(settings.getMethod("defaults").invoke(null), 0);
        Object lock = theirs.loadClass(
                        "io.github.redislock.strategy." + (stack.isToken() ? "Token" : "Timestamp") + "RedisLock")
                .getConstructor(StringRedisTemplate.class, settings)
                .newInstance(rig.template(stack.client, endpoint), noAcks);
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
