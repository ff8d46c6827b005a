package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.redislock.Lease;
import io.github.redislock.LockException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Client;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisProxy;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.ServerGroup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** A server that is full, forgetful or strict. */
class ServerRefusalTest {

    @AutoClose
    final Rig rig = new Rig();

    final RedisServer server = rig.server();

    @ParameterizedTest
    @EnumSource
    void theDocumentedAclIsEnoughWithNoChannelsAndNothingDangerous(Stack stack) throws Exception {
        addDocumentedUser(server, "");
        Endpoint endpoint = Endpoint.asUser(server.port(), "locks", "secret");
        RedisLock first = rig.lock(stack, endpoint, Rig.QUICK);
        RedisLock second = rig.lock(stack, endpoint, Rig.QUICK);
        for (AnyKind kind : AnyKind.values()) {
            LockHandle holder = kind.of(first, "k").renewing(ofMillis(600)).acquire(Rig.LONG);
            CompletableFuture<LockHandle> waiter = second.mutex("k").acquireAsync(Rig.LONG);
            throughout(ofMillis(700), () -> holder.isHeld() && !waiter.isDone());
            holder.close();
            waiter.get(1, SECONDS).close();
        }
        server.call("SET", "lock:old", System.currentTimeMillis() - 1000);
        assertThat(first.tryLock("old", "id", 30_000)).isTrue();
        assertThat(first.releaseLock("old", "other")).isFalse();
        assertThat(first.releaseLock("old", "id")).isTrue();
        assertThat((List<?>) server.call("PUBSUB", "CHANNELS")).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void theDocumentedAdditionsOpenAnotherDatabaseAndACluster(Client client) throws IOException {
        addDocumentedUser(server, "+select");
        Endpoint database = Endpoint.asUser(server.port(), "locks", "secret");
        ((RedisStandaloneConfiguration) database.configuration()).setDatabase(3);
        rig.lock(Stack.token(client), database, Rig.QUICK);
        assertThat(server.info("db3")).isNotEmpty();

        ServerGroup group = rig.own(ServerGroup.cluster(1, false));
        addDocumentedUser(group.servers().get(0), "+cluster|nodes +cluster|slots");
        RedisClusterConfiguration cluster =
                (RedisClusterConfiguration) Endpoint.cluster(group).configuration();
        cluster.setUsername("locks");
        cluster.setPassword("secret");
        rig.lock(Stack.token(client), Endpoint.of(cluster), Rig.QUICK);
        assertThat(group.servers().get(0).info("db0")).isNotEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void deniedScriptingNamesThePermission(Client client) {
        RedisLock lock = asUser(client, "~*", "-@scripting");
        assertThatThrownBy(() -> lock.mutex("k").tryAcquire())
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContainingAll("NOPERM", "+eval", "+evalsha");
    }

    @ParameterizedTest
    @EnumSource
    void aDeniedOrBrokenKeyFailsNoOtherInItsBatch(Client client) {
        RedisLock lock = asUser(client, "~lock:*open*", "~lock:*}[fcmei]", "~lock:*}x*");
        server.call("LPUSH", "lock:open list", "x");
        List<CompletableFuture<LockHandle>> denied = new ArrayList<>();
        List<CompletableFuture<LockHandle>> open = new ArrayList<>();
        server.call("CLIENT", "PAUSE", 200);
        for (int i = 0; i < 10; i++) {
            denied.add(lock.mutex(i == 5 ? "open list" : "shut " + i).acquireAsync(Duration.ZERO));
            open.add(lock.mutex("open " + i).acquireAsync(Duration.ZERO));
        }
        open.forEach(wait -> wait.join().close());
        denied.forEach(wait -> assertThatThrownBy(wait::join).hasCauseInstanceOf(LockException.class));
    }

    @ParameterizedTest
    @EnumSource
    void aTakeThatFailsAfterItsFirstWriteLeavesNoLock(Stack stack) {
        RedisLock lock = rig.lock(stack, server.port());
        lock.mutex("k").run(Duration.ZERO, lease -> {});
        server.call(
                "EVAL",
                "for _, fence in ipairs(redis.call('KEYS', '*}f')) do redis.call('DEL', fence); redis.call('LPUSH', fence, 'x') end return 1",
                0);

        assertThatThrownBy(
                        () -> lock.mutex("k").expiringAfter(Duration.ofHours(1)).tryAcquire())
                .isInstanceOf(LockUnavailableException.class);

        eventually(() -> server.call("EXISTS", "lock:k").equals(0L));
    }

    @ParameterizedTest
    @EnumSource
    void aTakeIsRefusedIfOnlyItsHelperKeysCanBeWritten(Stack stack) {
        assumeTrue(server.isAtLeast(7, 0), "it has rules for one command on some keys");
        RedisLock lock = rig.lock(stack, server.port());
        lock.mutex("k").run(Duration.ZERO, lease -> {});
        server.call("ACL", "SETUSER", "default", "-set", "-setnx", "(+set ~lock:*}*)");

        assertThatThrownBy(() -> lock.mutex("k").tryAcquire()).isInstanceOf(LockUnavailableException.class);
    }

    @ParameterizedTest
    @EnumSource
    void aReleaseThatCouldNotDeleteItsKeyIsRetried(Stack stack) throws InterruptedException {
        LockHandle held = rig.lock(stack, server.port())
                .mutex("k")
                .expiringAfter(Duration.ofHours(1))
                .acquire(Rig.LONG);
        server.call("ACL", "SETUSER", "default", "-del");
        held.close();
        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(1L);

        server.call("ACL", "SETUSER", "default", "+del");

        eventually(() -> server.call("EXISTS", "lock:k").equals(0L));
    }

    @ParameterizedTest
    @EnumSource
    void aFullServerGrantsNothingButRenewsAndReleases(Stack stack) throws Exception {
        RedisLock lock = rig.lock(stack, server.port());
        List<LockHandle> handles = new ArrayList<>();
        for (AnyKind kind : AnyKind.values()) {
            handles.add(kind.of(lock, kind.name()).renewing(ofMillis(900)).acquire(Rig.LONG));
        }
        lock.tryLock("id", "id", 30_000);
        server.call("CONFIG", "SET", "maxmemory", 1);
        assertThatThrownBy(() -> lock.mutex("new").tryAcquire())
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("OOM");
        throughout(ofSeconds(1), () -> handles.stream().allMatch(Lease::isHeld));
        handles.forEach(LockHandle::close);
        assertThat(lock.releaseLock("id", "id")).isTrue();
        assertThat(server.call("EXISTS", "lock:id", "lock:MUTEX", "lock:SHARED", "lock:SEMAPHORE", "lock:ALL_OF"))
                .isEqualTo(0L);
    }

    @ParameterizedTest
    @EnumSource
    void scriptFlushGoesUnnoticedAtEveryStep(Stack stack) {
        RedisLock lock = rig.lock(stack, server.port());
        server.call("SCRIPT", "FLUSH");
        lock.mutex("k").renewing(ofMillis(900)).run(Duration.ZERO, lease -> {
            server.call("SCRIPT", "FLUSH");
            throughout(ofSeconds(1), lease::isHeld);
            server.call("SCRIPT", "FLUSH");
        });
        assertThat(server.call("EXISTS", "lock:k")).isEqualTo(0L);
    }

    @ParameterizedTest
    @EnumSource
    void aServerThatEnforcesSlotsButLooksLikeOneStillTakesBatches(Client client) {
        RedisServer strict = rig.own(ServerGroup.cluster(1, false)).servers().get(0);
        List<String> keys = IntStream.range(0, 200).mapToObj(Integer::toString).toList();
        assertThat(rig.lock(Stack.token(client), strict.port()).allOf(keys).call(Duration.ZERO, Lease::fencingTokens))
                .hasSize(200);
    }

    /** That is the one which 0.2.0 gave. The ledger is in use, since INFO is denied. */
    @Test
    void soIsTheAclWithOnlyTheNewerSpellingOfARange() throws IOException {
        assumeTrue(server.isAtLeast(6, 2));
        addDocumentedUser(server, "-zrevrangebylex");
        Endpoint endpoint = Endpoint.asUser(server.port(), "locks", "secret");
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, endpoint, Rig.DEFAULTS);
        EveryLock locks = new EveryLock(rig.lock(Stack.TOKEN_LETTUCE, endpoint, Rig.DEFAULTS));

        server.call("DEL", "lock:MUTEX", "lock:SHARED");

        locks.assertKeptFrom(rival);
    }

    @ParameterizedTest
    @EnumSource
    void aReplicaThatAcceptsWritesGrantsNothing(Client client) {
        RedisServer replica = rig.server("replicaof " + RedisServer.HOST + " " + server.port(), "replica-read-only no");
        RedisLock lock = rig.newcomer(Stack.token(client), Endpoint.at(replica.port()), Rig.DEFAULTS);

        assertThatThrownBy(() -> lock.tryLock("k", "id", 1000)).hasMessageContaining("it is a replica");
    }

    /** Redis 7.4 keeps only 500 scripts, and an application may send more. */
    @ParameterizedTest
    @EnumSource(names = {"DIRECT", "PORTABLE"})
    void aServerThatNeverKeepsAScriptStillWorks(LockSettings.Transport transport) {
        RedisProxy proxy = rig.proxy(server);
        proxy.answer(command -> Optional.of("-NOSCRIPT No matching script\r\n")
                .filter(error -> command.get(0).equals("EVALSHA")));
        LockSettings settings = Rig.DEFAULTS.withTransport(transport);
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, Endpoint.at(proxy.port()), settings);
        EveryLock locks = new EveryLock(rig.lock(Stack.TIMESTAMP_LETTUCE, Endpoint.at(proxy.port()), settings));

        server.restart();

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    private static void addDocumentedUser(RedisServer redis, String addition) throws IOException {
        String acl = Files.readAllLines(Path.of(System.getProperty("docs.directory"), "guarantees.md")).stream()
                .dropWhile(line -> !line.startsWith("ACL SETUSER"))
                .takeWhile(line -> !line.startsWith("```"))
                .collect(Collectors.joining(" "));
        redis.call((Object[]) ((redis.isAtLeast(6, 2) ? acl : acl.replace("resetchannels", "")) + " " + addition)
                .strip()
                .split("\\s+"));
    }

    private RedisLock asUser(Client client, String... rules) {
        server.call(Stream.concat(Stream.of("ACL", "SETUSER", "app", "on", ">secret", "+@all"), Stream.of(rules))
                .toArray());
        return rig.own(Stack.token(client)
                .lock(rig.template(client, Endpoint.asUser(server.port(), "app", "secret")), Rig.DEFAULTS));
    }
}
