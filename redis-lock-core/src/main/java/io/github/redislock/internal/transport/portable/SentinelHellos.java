package io.github.redislock.internal.transport.portable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisServer;

/**
 * Hears all the Sentinels through a factory that can ask only one. Every two seconds, each publishes on the servers that
 * it watches which address it takes for the primary.
 *
 * <p>Such a message has no time, and may have been long on its way. So this process keeps sending itself the time on the
 * same subscription: whatever comes after one of those was published after that time.
 */
@Slf4j
final class SentinelHellos {

    private static final String CHANNEL = "__sentinel__:hello";

    /** If its own messages stay away for this long, the subscription is dead, or is on a server that has been replaced. */
    private static final long SILENCE_NANOS = SECONDS.toNanos(1);

    /** Redisson moves a subscription to a new primary by itself. To end it meanwhile can jam the channel for long. */
    private static final long SILENCE_WHILE_MOVING_NANOS = SECONDS.toNanos(4);

    /** Two rounds of hellos. A client can lose that one channel, as Redisson does when anybody unsubscribes from it. */
    private static final long NO_HELLO_NANOS = SECONDS.toNanos(4);

    /** The address that Sentinels have given for a primary, at or after an instant. */
    record Naming(Address primary, long since) {}

    private record Hello(Naming naming, long epoch) {}

    private final Scheduler scheduler;
    private final RedisConnectionFactory factory;
    private final Policy policy;
    private final byte[] ownChannel;

    /** By the name of the primary and the Sentinel's id. */
    private final Map<List<String>, Hello> latest = new ConcurrentHashMap<>();

    private final AtomicBoolean subscribing = new AtomicBoolean();
    private volatile CompletableFuture<Void> ended = CompletableFuture.completedFuture(null);
    private volatile @Nullable PortableSubscription subscription;
    private volatile String subscribedOn = "";
    private volatile long heardAt;
    private volatile long helloAt;
    private volatile boolean denied;
    private volatile boolean closed;

    SentinelHellos(Scheduler scheduler, RedisConnectionFactory factory, Policy policy) {
        this.scheduler = scheduler;
        this.factory = factory;
        this.policy = policy;
        this.ownChannel = policy.names().channel(Identifiers.random()).getBytes(UTF_8);
    }

    /**
     * Returns what most Sentinels say of a primary. Blocks, and throws if they have not said.
     *
     * @param view one Sentinel's, asked just now. A server that was frozen passes on what is older than that
     */
    Naming majority(RedisServer view, PrimaryConnection primary) {
        if (!denied && isStale(primary) && subscribing.compareAndSet(false, true)) {
            subscribedOn = primary.identity.run();
            subscribe();
        }
        denied |= primary.connection
                .exchange(policy.commandTimeout(), Request.of("PUBLISH", ownChannel, scheduler.now()))
                .get(0)
                .denied();
        if (denied) {
            throw new LockUnavailableException(
                    "through this connection factory, most Sentinels can only be heard by subscription. Grant +subscribe, +publish and the channels &"
                            + CHANNEL + " and &" + policy.names().channel("*"));
        }

        long voters = Objects.requireNonNullElse(view.getNumberOtherSentinels(), 0L) + 1;
        return hellos(view)
                .map(Hello::naming)
                .sorted(Comparator.comparingLong(naming -> -naming.since()))
                .collect(Collectors.groupingBy(Naming::primary))
                .values()
                .stream()
                .flatMap(agreeing -> agreeing.stream().skip(voters / 2).limit(1))
                .findAny()
                .orElseThrow(() -> new LockUnavailableException(Authority.SENTINELS.silence()));
    }

    /**
     * Returns the primary after the latest failover that any Sentinel has just told of. The one that leads a failover
     * tells at once, and the rest only with their next hellos.
     */
    Optional<Address> newest(RedisServer view) {
        long recently = scheduler.now() - MILLISECONDS.toNanos(Timing.BELIEF);
        return hellos(view)
                .filter(hello -> hello.naming().since() > recently)
                .max(Comparator.comparingLong(Hello::epoch))
                .map(hello -> hello.naming().primary());
    }

    void close() {
        closed = true;
        unsubscribe();
    }

    /** Returns each Sentinel's latest, but for those from before the last failover that the view knows of. */
    private Stream<Hello> hellos(RedisServer view) {
        long epoch = Objects.requireNonNullElse(view.getConfigEpoch(), 0L);
        return latest.entrySet().stream()
                .filter(hello -> hello.getKey().get(0).equals(view.getName()))
                .map(Map.Entry::getValue)
                .filter(hello -> hello.epoch() >= epoch);
    }

    /** To wait for silence on another server would miss its next hellos, and the following ones come two seconds later. */
    private boolean isStale(PrimaryConnection primary) {
        PortableSubscription current = subscription;
        long silence = scheduler.now() - heardAt;
        if (ended.isDone() || scheduler.now() - helloAt > NO_HELLO_NANOS) {
            return true;
        } else if (current != null && current.movesByItself()) {
            return silence > SILENCE_WHILE_MOVING_NANOS;
        }
        return silence > SILENCE_NANOS || !subscribedOn.equals(primary.identity.run());
    }

    /** It waits, because Redisson would end a new subscription to the same channels along with the old. */
    private void unsubscribe() {
        ended.complete(null);
        Optional.ofNullable(subscription).ifPresent(last -> last.awaitClosed(policy.commandTimeout()));
    }

    private void subscribe() {
        unsubscribe();
        // Nothing on a new subscription was published before it began.
        AtomicLong notBefore = new AtomicLong(scheduler.now());
        try {
            PortableSubscription next =
                    new PortableSubscription(message -> hear(new String(message, UTF_8), notBefore));
            ended = next.start(factory, policy.commandTimeout(), CHANNEL.getBytes(UTF_8), ownChannel);
            subscription = next;
            heardAt = scheduler.now();
            helloAt = heardAt;
        } catch (RuntimeException e) {
            log.debug("Could not subscribe to the hellos of the Sentinels", e);
            denied = Reply.isDenial(Errors.reason(e)); // Each denied attempt keeps a connection, so there is no second.
        } finally {
            subscribing.set(false);
        }
        if (closed) {
            ended.complete(null);
        }
    }

    /** A hello is: the Sentinel's address, port, id and epoch; then the primary's name, address, port and epoch. */
    private void hear(String message, AtomicLong notBefore) {
        String[] fields = message.split(",", -1);
        if (fields.length == 1) {
            heardAt = scheduler.now();
            notBefore.accumulateAndGet(Long.parseLong(message), Math::max);
        } else if (fields.length == 8) {
            helloAt = scheduler.now();
            latest.put(
                    List.of(fields[4], fields[2]),
                    new Hello(
                            new Naming(new Address(fields[5], Integer.parseInt(fields[6])), notBefore.get()),
                            Long.parseLong(fields[7])));
        }
    }
}
