package io.github.redislock.faults;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.redislock.Lease;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.LockSettings;
import io.github.redislock.LockUnavailableException;
import io.github.redislock.RedisLock;
import io.github.redislock.strategy.TokenRedisLock;
import io.github.redislock.support.AnyKind;
import io.github.redislock.support.Client;
import io.github.redislock.support.Contest;
import io.github.redislock.support.Disguise;
import io.github.redislock.support.Endpoint;
import io.github.redislock.support.EveryLock;
import io.github.redislock.support.Rig;
import io.github.redislock.support.Stack;
import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.github.redislock.testkit.ServerGroup;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.cloud.context.scope.refresh.RefreshScope;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The portable transport, whose client reconnects and fails over unseen. */
class PortableFaultTest {

    private static final LockSettings SETTINGS = Rig.QUICK.withLease(ofSeconds(4));

    @AutoClose
    final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource({
        "REDISSON, TOKEN_LETTUCE",
        "WRAPPER, TOKEN_LETTUCE",
        "REFRESH_SCOPE, TOKEN_LETTUCE",
        "WRAPPER, TIMESTAMP_JEDIS"
    })
    void holdersKeepTheirLocksThroughARestart(Disguise disguise, Stack stack) {
        RedisServer server = rig.server();
        Endpoint endpoint = Endpoint.at(server.port());
        LockSettings settings = SETTINGS.withLease(ofSeconds(8));
        RedisLock rival = rig.lock(disguise, stack, endpoint, settings);
        EveryLock locks = new EveryLock(rig.lock(disguise, stack, endpoint, settings));

        server.restart();

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
    }

    /** Lettuce doubles its delay up to 30 s. Here it never reconnects at all. */
    @ParameterizedTest
    @ValueSource(strings = {"alone", "sentinel", "cluster"})
    @Tag("thorough")
    void aRecoveryDoesNotWaitForLettuceToReconnect(String deployment) {
        ServerGroup group = rig.own(
                switch (deployment) {
                    case "alone" -> ServerGroup.replicated(0);
                    case "sentinel" -> ServerGroup.withSentinels(1);
                    default -> ServerGroup.cluster(1, false);
                });
        Endpoint endpoint = switch (deployment) {
            case "alone" -> Endpoint.at(group.servers().get(0).port());
            case "sentinel" -> Endpoint.sentinels(group);
            default -> Endpoint.cluster(group);
        };
        ClientResources resources = ClientResources.builder()
                .reconnectDelay(Delay.constant(ofMinutes(10)))
                .build();
        rig.own(resources::shutdown);
        LettuceConnectionFactory factory = new LettuceConnectionFactory(
                endpoint.configuration(),
                LettuceClientConfiguration.builder().clientResources(resources).build());
        factory.afterPropertiesSet();
        rig.own(factory::stop);
        RedisLock holder = rig.own(new TokenRedisLock(
                new StringRedisTemplate(factory), Rig.ENDLESS_GRACE.withTransport(LockSettings.Transport.PORTABLE)));
        RedisLock rival = rig.lock(Stack.TOKEN_JEDIS, endpoint, Rig.ENDLESS_GRACE);
        EveryLock locks = new EveryLock(holder);

        group.servers().get(0).restart();

        locks.assertKeptFrom(rival);
        locks.assertReleasesTo(rival);
        assertThat(holder.mutex("new").call(Rig.LONG, Lease::isHeld)).isTrue();
    }

    /** Its client would stay with the old primary until Sentinel demotes that, long after the others have moved on. */
    @ParameterizedTest
    @CsvSource({"REDISSON, TOKEN_LETTUCE", "WRAPPER, TOKEN_LETTUCE", "WRAPPER, TIMESTAMP_JEDIS"})
    @Tag("thorough")
    void aFleetWithBothTransportsKeepsEveryLockThroughAPlannedFailover(Disguise disguise, Stack stack) {
        ServerGroup group = rig.own(ServerGroup.withSentinels(2));
        Endpoint endpoint = Endpoint.sentinels(group);
        RedisLock portable = rig.lock(disguise, stack, endpoint, Rig.ENDLESS_GRACE);
        RedisLock direct = rig.lock(stack, endpoint, Rig.ENDLESS_GRACE);

        assertKeptThrough(portable, direct, () -> {
            group.failOver();
            eventually(() -> group.servers().get(0).info("role").equals("slave"));
        });
    }

    /** Redisson ends every subscription to a channel together, and can drop one channel of two as it fails over. */
    @Test
    @Tag("thorough")
    void theSentinelsAreHeardAgainAfterTheClientHasDroppedTheirChannel() throws InterruptedException {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        StringRedisTemplate shared = Disguise.REDISSON.template(rig, Client.LETTUCE, Endpoint.sentinels(group));
        RedisLock lock = rig.own(new TokenRedisLock(shared, Rig.DEFAULTS));
        LockHandle held = lock.mutex("held").acquire(Rig.LONG);

        new TokenRedisLock(shared, Rig.DEFAULTS).close();

        throughout(Rig.DEFAULTS.lease().plusSeconds(1), held::isHeld);
    }

    /** Sentinel reads a run id only every ten seconds. Here it never reads the new one. */
    @ParameterizedTest
    @EnumSource
    @Tag("thorough")
    void aRestartedPrimaryIsRecognisedBeforeSentinelHasItsRunId(Client client) {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        assumeTrue(group.servers().get(0).isAtLeast(6, 2), "it tells at which address it was reached");
        RedisLock lock = rig.lock(Disguise.WRAPPER, Stack.token(client), Endpoint.sentinels(group), Rig.ENDLESS_GRACE);
        LockHandle held = lock.mutex("held").renewing(ofMinutes(1)).tryAcquire().orElseThrow();
        group.sentinels()
                .forEach(sentinel -> sentinel.call(
                        "SENTINEL", "SET", ServerGroup.PRIMARY_NAME, "rename-command", "INFO", "UNKNOWN", "quorum", 9));

        group.servers().get(0).restart();

        lock.mutex("new").run(Rig.LONG, lease -> {});
        held.close();
    }

    /** To the first Sentinel, the primary and the process, frozen peers look just like peers beyond a partition. */
    @ParameterizedTest
    @CsvSource({"REDISSON, TOKEN_LETTUCE", "WRAPPER, TOKEN_JEDIS"})
    @Tag("thorough")
    void aProcessThatIsCutOffWithThePrimaryAndOneSentinelStopsWithinTheGrace(Disguise disguise, Stack stack)
            throws Exception {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        List<RedisServer> sentinels = group.sentinels();
        RedisSentinelConfiguration firstAsked = new RedisSentinelConfiguration().master(ServerGroup.PRIMARY_NAME);
        sentinels.forEach(sentinel -> firstAsked.sentinel(RedisServer.HOST, sentinel.port()));
        RedisLock lock = rig.lock(disguise, stack, Endpoint.of(firstAsked), Rig.DEFAULTS);
        LockHandle leader = lock.mutex("leader").renewing(ofMinutes(1)).acquire(Rig.LONG);
        throughout(ofSeconds(5), () -> lock.mutex("k").call(Duration.ZERO, Lease::isHeld));

        Stream.of(sentinels.get(1), sentinels.get(2), group.servers().get(1)).forEach(RedisServer::pause);

        assertThat(Rig.lossOf(leader)).succeedsWithin(ofSeconds(10));
        assertThatThrownBy(() -> lock.tryLock("k", "id", 1000)).hasMessageContaining("most Sentinels");
        sentinels.forEach(RedisServer::resume);
        assertThat(lock.mutex("k").call(Rig.LONG, Lease::isHeld)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"-info, +info", "resetchannels, __sentinel__:hello"})
    @Tag("thorough")
    void whereItCannotHearTheSentinelsItNamesThePermission(String rule, String cure) {
        ServerGroup group = rig.own(ServerGroup.withSentinels(1));
        assumeTrue(rule.equals("-info") || group.servers().get(0).isAtLeast(6, 2), "it has rules for channels");
        group.servers().forEach(server -> server.addUser("app", "secret", "~*", "&*", "+@all", rule));
        RedisSentinelConfiguration sentinels =
                (RedisSentinelConfiguration) Endpoint.sentinels(group).configuration();
        sentinels.setUsername("app");
        sentinels.setPassword("secret");

        RedisLock lock = rig.own(new TokenRedisLock(
                Disguise.WRAPPER.template(rig, Client.LETTUCE, Endpoint.of(sentinels)), Rig.DEFAULTS));

        assertThatThrownBy(() -> lock.tryLock("k", "id", 1000)).hasMessageContaining(cure);
    }

    @ParameterizedTest
    @CsvSource({"REDISSON, TOKEN_LETTUCE", "WRAPPER, TOKEN_LETTUCE", "WRAPPER, TIMESTAMP_JEDIS"})
    @Tag("thorough")
    void aFleetWithBothTransportsKeepsEveryLockThroughClusterFailovers(Disguise disguise, Stack stack) {
        ServerGroup group = rig.own(ServerGroup.cluster(3, true));
        RedisLock portable = rig.lock(disguise, stack, Endpoint.cluster(group), Rig.ENDLESS_GRACE);
        RedisLock direct = rig.lock(stack, Endpoint.cluster(group), Rig.ENDLESS_GRACE);

        assertKeptThrough(portable, direct, () -> {
            for (RedisServer replica : group.servers().subList(3, 6)) {
                replica.call("CLUSTER", "FAILOVER");
                eventually(() -> replica.info("role").equals("master"));
            }
        });
    }

    /** Each holds locks of every kind from before, and both keep taking keys and holding them for a while. */
    private static void assertKeptThrough(RedisLock portable, RedisLock direct, Runnable failover) {
        EveryLock ofPortable = new EveryLock(portable, "portable ");
        EveryLock ofDirect = new EveryLock(direct, "direct ");
        List<Contest> contests = IntStream.range(0, 8)
                .mapToObj(key -> new Contest("hot " + key, ofMillis(20 + 200 * key), portable, direct))
                .toList();
        try {
            failover.run();
            contests.forEach(contest -> contest.awaitGrants(2));
        } finally {
            contests.forEach(Contest::close);
        }
        assertThat(contests).allMatch(contest -> contest.losses() == 0);
        ofPortable.assertKeptFrom(direct);
        ofDirect.assertKeptFrom(portable);
        ofPortable.assertReleasesTo(direct);
    }

    /** Each lock needs a script of its own there, and one after another they would take two leases to renew. */
    @Test
    @Tag("thorough")
    void manyLeasesAreKeptOnSeveralDistantServers() {
        Relay relay = rig.own(new Relay(rig.proxy(rig.server(), rig.server()).port()));
        RedisLock lock = rig.lock(Disguise.WRAPPER, Stack.TOKEN_LETTUCE, Endpoint.at(relay.port()), SETTINGS);
        List<LockHandle> held =
                IntStream.range(0, 400)
                        .mapToObj(number -> lock.mutex("k" + number).acquireAsync(Rig.LONG))
                        .toList()
                        .stream()
                        .map(CompletableFuture::join)
                        .toList();

        relay.delay(ofMillis(20));

        throughout(ofSeconds(5), () -> held.stream().allMatch(LockHandle::isHeld));
        relay.delay(Duration.ZERO);
    }

    @ParameterizedTest
    @EnumSource
    void locksFollowARefreshedFactoryToItsNewServer(Client client) {
        RedisServer before = rig.server();
        RedisServer after = rig.server();
        AtomicReference<RedisServer> configured = new AtomicReference<>(before);
        GenericApplicationContext context = Disguise.refreshScoped(
                rig, client, () -> Endpoint.at(configured.get().port()));
        RedisLock lock = rig.own(
                new TokenRedisLock(new StringRedisTemplate(context.getBean(RedisConnectionFactory.class)), SETTINGS));
        LockHandle held = lock.mutex("held").tryAcquire().orElseThrow();
        assertThat(before.call("EXISTS", "lock:held")).isEqualTo(1L);

        configured.set(after);
        context.getBean(RefreshScope.class).refreshAll();

        lock.mutex("new")
                .run(
                        Rig.LONG,
                        lease -> assertThat(after.call("EXISTS", "lock:new", "lock:held"))
                                .isEqualTo(2L));
        held.close();
    }

    @ParameterizedTest
    @CsvSource({"REDISSON, TOKEN_LETTUCE", "WRAPPER, TOKEN_JEDIS", "REFRESH_SCOPE, TOKEN_LETTUCE"})
    void wakeUpsAndLossesArriveByMessage(Disguise disguise, Stack stack) {
        RedisServer server = rig.server();
        RedisLock lock = rig.lock(
                disguise,
                stack,
                Endpoint.at(server.port()),
                LockSettings.defaults().withLease(ofMinutes(10)));
        LockHandle held = lock.mutex("k").tryAcquire().orElseThrow();
        eventually(() -> !((List<?>) server.call("PUBSUB", "CHANNELS", "lock:wake:*")).isEmpty());

        lock.admin().forceRelease("k");

        assertThat(Rig.lossOf(held)).succeedsWithin(ofSeconds(5));
        lock.close();
        eventually(() -> ((List<?>) server.call("PUBSUB", "CHANNELS", "lock:wake:*")).isEmpty());
    }

    @Test
    void aReleaseThatTheClientSendsTwiceIsCleanAndOneThatFindsNoKeyIsNot() throws Exception {
        RedisServer server = rig.server();
        AtomicBoolean twice = new AtomicBoolean();
        AtomicReference<Runnable> inBetween = new AtomicReference<>(() -> {});
        RedisConnectionFactory real =
                rig.template(Client.LETTUCE, Endpoint.at(server.port())).getRequiredConnectionFactory();
        RedisConnectionFactory repeating = intercepted(
                real,
                RedisConnectionFactory.class,
                call -> !call.getMethod().getName().equals("getConnection")
                        ? call.proceed()
                        : intercepted(
                                real.getConnection(),
                                RedisConnection.class,
                                command -> !command.getMethod().getName().equals("scriptingCommands")
                                        ? command.proceed()
                                        : intercepted(
                                                (RedisScriptingCommands) command.proceed(),
                                                RedisScriptingCommands.class,
                                                script -> {
                                                    if (twice.get()
                                                            && script.getMethod()
                                                                    .getName()
                                                                    .equals("evalSha")) {
                                                        script.getMethod()
                                                                .invoke(script.getThis(), script.getArguments());
                                                        if (Arrays.stream((byte[][]) script.getArguments()[3])
                                                                .anyMatch(text -> new String(text, UTF_8)
                                                                        .endsWith("release_named"))) {
                                                            inBetween
                                                                    .getAndSet(() -> {})
                                                                    .run();
                                                        }
                                                    }
                                                    return script.proceed();
                                                })));
        RedisLock lock = rig.own(new TokenRedisLock(new StringRedisTemplate(repeating), SETTINGS));
        LockHandle deleted = lock.mutex("deleted").acquire(Rig.LONG);
        server.call("DEL", "lock:deleted");
        assertThatThrownBy(deleted::close).isInstanceOf(LockLostException.class);

        twice.set(true);

        for (AnyKind kind : AnyKind.values()) {
            kind.of(lock, "k").run(Rig.LONG, lease -> {});
        }
        assertThat(lock.tryLock("k", "id", 10_000) && lock.releaseLock("k", "id"))
                .isTrue();

        RedisLock other = rig.lock(Stack.TOKEN_JEDIS, server.port());
        other.tryLock("k", "id", 10_000);
        inBetween.set(() -> other.tryLock("k", "id", 10_000));
        assertThat(lock.releaseLock("k", "id")).isTrue();
        assertThat(other.holderOf("k"))
                .as("the lock that was taken between the two copies")
                .contains("id");
    }

    @Test
    void aSubscriptionThatTimesOutLeavesNoUnreadReplyInJedissPool() {
        ServerGroup group = rig.own(ServerGroup.cluster(1, false));
        RedisServer node = group.servers().get(0);
        Relay relay = rig.relay(node);
        Endpoint endpoint =
                new Endpoint(Endpoint.cluster(group).configuration(), null, false, Map.of(node.port(), relay.port()));
        StringRedisTemplate template = Disguise.WRAPPER.template(rig, Client.JEDIS, endpoint);
        relay.holdBack("SUBSCRIBE");
        RedisLock lock = rig.own(new TokenRedisLock(template, SETTINGS));
        eventually(relay::sprung);
        throughout(Rig.TIMEOUT.plusMillis(300), () -> true); // Until that attempt has been given up.

        relay.heal();

        AtomicLong expected = new AtomicLong();
        throughout(
                ofSeconds(2),
                () -> template.opsForValue().increment("counter") == expected.incrementAndGet()
                        && lock.mutex("k").call(Rig.LONG, Lease::isHeld));
    }

    @Test
    void itWorksWithoutInfoOrPubSubOnAServerThatEvicts() {
        RedisServer server = rig.server("maxmemory 20mb", "maxmemory-policy volatile-lru");
        server.addUser(
                "app", "secret", "~lock:*", "resetchannels", "+@all", "-info", "-wait", "-subscribe", "-publish");
        Endpoint endpoint = Endpoint.asUser(server.port(), "app", "secret");
        RedisLock holder = rig.lock(Disguise.WRAPPER, Stack.TOKEN_LETTUCE, endpoint, Rig.QUICK);
        RedisLock rival = rig.lock(Disguise.WRAPPER, Stack.TOKEN_JEDIS, endpoint, Rig.QUICK);

        holder.mutex("k").run(Rig.LONG, lease -> {
            server.call("DEL", "lock:k");
            assertThat(rival.mutex("k").tryAcquire()).isEmpty();
        });
    }

    @Test
    void theSettingForcesEitherTransportOrSaysWhyNot() {
        RedisServer server = rig.server();
        Endpoint endpoint = Endpoint.at(server.port());
        StringRedisTemplate scoped = Disguise.REFRESH_SCOPE.template(rig, Client.LETTUCE, endpoint);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> new TokenRedisLock(scoped, SETTINGS.withTransport(LockSettings.Transport.DIRECT)))
                .withMessageContaining("lock.transport=direct");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new TokenRedisLock(scoped, SETTINGS.withReplicaAcks(1)))
                .withMessageContaining("replica-acks");

        StringRedisTemplate plain = rig.template(Client.LETTUCE, endpoint);
        RedisLock forced = rig.own(new TokenRedisLock(plain, SETTINGS.withTransport(LockSettings.Transport.PORTABLE)));
        RedisLock direct = rig.own(new TokenRedisLock(plain, SETTINGS));
        assertThat(forced.tryLock("a", "id", 1000)).isTrue();
        ((LettuceConnectionFactory) plain.getRequiredConnectionFactory()).stop();
        assertThat(direct.tryLock("b", "id", 1000)).isTrue();
        assertThatThrownBy(() -> forced.tryLock("c", "id", 1000)).isInstanceOf(LockUnavailableException.class);
    }

    @Test
    void aSubscriptionThatTheClientNeverCompletesLeavesNoThread() throws InterruptedException {
        RedisConnectionFactory real =
                rig.template(Client.LETTUCE, Endpoint.at(rig.server().port())).getRequiredConnectionFactory();
        CompletableFuture<Thread> subscriber = new CompletableFuture<>();
        RedisConnectionFactory hanging = intercepted(
                real,
                RedisConnectionFactory.class,
                call -> call.getMethod().getName().equals("getConnection")
                        ? intercepted(real.getConnection(), RedisConnection.class, command -> {
                            if (command.getMethod().getName().equals("subscribe")) {
                                subscriber.complete(Thread.currentThread());
                                new CountDownLatch(1).await();
                            }
                            return command.proceed();
                        })
                        : call.proceed());
        RedisLock lock = rig.own(new TokenRedisLock(new StringRedisTemplate(hanging), SETTINGS));
        lock.mutex("k").acquire(Rig.LONG);
        assertThat(subscriber).succeedsWithin(Rig.LONG);

        eventually(() -> !subscriber.join().isAlive());
    }

    private static <T> T intercepted(T target, Class<T> type, MethodInterceptor interceptor) {
        ProxyFactory proxy = new ProxyFactory(type, interceptor);
        proxy.setTarget(target);
        return type.cast(proxy.getProxy());
    }
}
