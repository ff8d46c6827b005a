package io.github.redislock.internal.transport.topology;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.Target;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** One primary, wherever the Sentinels say. A replaced primary may look healthy, so only they can tell. */
public final class SentinelTopology extends DiscoveredTopology<SentinelTopology.SentinelView> {

    /**
     * @param peers the other Sentinels that it knows
     * @param detailsAt when it last told more than the address
     */
    record SentinelView(String informant, long epoch, Address primary, List<Address> peers, long detailsAt)
            implements View {}

    private static final long DETAILS_NANOS = SECONDS.toNanos(5);

    private final DirectDriver driver;
    private final Policy policy;
    private final List<Address> configured;
    private final String name;
    private volatile List<Address> sentinels;
    private volatile @Nullable CommandBatcher batcher;

    public SentinelTopology(
            Scheduler scheduler,
            Executor background,
            CommandBatcher.Factory batchers,
            DirectDriver driver,
            Policy policy) {
        super(scheduler, background, batchers, Authority.SENTINELS);
        RedisSentinelConfiguration configuration = (RedisSentinelConfiguration) driver.configuration();
        this.driver = driver;
        this.policy = policy;
        this.configured = Address.of(configuration.getSentinels());
        this.sentinels = configured;
        this.name = requireNonNull(requireNonNull(configuration.getMaster()).getName());
    }

    @Override
    List<Address> addresses() {
        return sentinels;
    }

    @Override
    Connection connect(Address informant) {
        return driver.connectToSentinel(informant);
    }

    /** The rest of what a Sentinel says is long and seldom changes, so it is asked only for the address while that stays. */
    @Override
    CompletableFuture<SentinelView> question(Connection connection, Address informant, @Nullable SentinelView last) {
        if (last == null || scheduler.now() - last.detailsAt() >= DETAILS_NANOS) {
            return askForDetails(connection, informant);
        }
        return connection
                .ask(policy.commandTimeout(), Request.of("SENTINEL", "get-master-addr-by-name", name))
                .thenCompose(replies -> primaryIn(replies.get(0)).equals(last.primary())
                        ? completedFuture(last)
                        : askForDetails(connection, informant));
    }

    /** Only the first question is essential. A Sentinel user may be denied the others. */
    private CompletableFuture<SentinelView> askForDetails(Connection connection, Address informant) {
        return connection
                .ask(
                        policy.commandTimeout(),
                        Request.of("SENTINEL", "get-master-addr-by-name", name),
                        Request.of("SENTINEL", "myid"),
                        Request.of("SENTINEL", "master", name),
                        Request.of("SENTINEL", "sentinels", name))
                .thenCompose(replies -> idOf(connection, replies.get(1)).thenApply(id -> read(replies, id, informant)));
    }

    /** Yields nothing if it will not say. Before Redis 6.2 only INFO does. */
    private CompletableFuture<Optional<String>> idOf(Connection connection, Reply myId) {
        return myId.error() == null
                ? completedFuture(Optional.of(myId.text(0)))
                : connection
                        .ask(policy.commandTimeout(), Request.of("INFO", "server"))
                        .thenApply(replies -> replies.get(0).values().stream()
                                .flatMap(text -> Reply.asText(text).lines())
                                .filter(line -> line.startsWith("run_id:"))
                                .findAny());
    }

    private Address primaryIn(Reply reply) {
        if (reply.orThrow().values().size() < 2) {
            throw new LockUnavailableException("it knows no primary named '" + name + "'");
        }
        return new Address(reply.text(0), (int) reply.number(1));
    }

    private SentinelView read(List<Reply> replies, Optional<String> id, Address informant) {
        Address primary = primaryIn(replies.get(0));

        List<?> state = replies.get(2).values();
        List<Address> peers = replies.get(3).values().stream()
                .filter(peer -> id.isPresent() && peer instanceof List<?>)
                .map(peer -> (List<?>) peer)
                .map(peer -> new Address(field(peer, "ip", ""), Integer.parseInt(field(peer, "port", ""))))
                .toList();
        return new SentinelView(
                id.orElse(informant.toString()),
                Long.parseLong(field(state, "config-epoch", "0")),
                primary,
                peers,
                scheduler.now());
    }

    @Override
    void learn(SentinelView newest, Collection<Answer<SentinelView>> answers) {
        // The configured list may name only some of them, and those could be cut off together with the old primary.
        int voters =
                newest.peers().isEmpty() ? configured.size() : newest.peers().size() + 1;
        if (answers.size() <= voters / 2 || configured.size() < voters) {
            sentinels = Stream.concat(configured.stream(), newest.peers().stream())
                    .distinct()
                    .toList();
        }
        CommandBatcher only = batcher == null ? addBatcher(null) : batcher;
        only.supervisor.pointAt(Target.at(List.of(newest.primary())));
        batcher = only;
        List<Answer<SentinelView>> majority =
                majority(answers, voters, view -> view.primary().equals(newest.primary()));
        if (!majority.isEmpty()) {
            only.supervisor.named(
                    newest.primary(), majority.get(majority.size() - 1).askedAt(), ALL_SLOTS);
        }
    }

    /** Also while idle, since a recovery waits for every process and nothing else tells of a planned failover. */
    @Override
    protected long routineNanos() {
        return IN_USE_NANOS;
    }

    @Override
    public @Nullable CommandBatcher batcherFor(int slot) {
        return batcher;
    }

    /** A map is a flat list of names and values, except from Jedis in RESP3, where it is a list of entries. */
    private static String field(List<?> map, String field, String otherwise) {
        List<?> pairs = map.stream()
                .flatMap(item -> item instanceof Map.Entry<?, ?> entry
                        ? Stream.<Object>of(entry.getKey(), entry.getValue())
                        : Stream.<Object>of(item))
                .toList();
        for (int i = 0; i + 1 < pairs.size(); i += 2) {
            if (Reply.asText(pairs.get(i)).equals(field)) {
                return Reply.asText(pairs.get(i + 1));
            }
        }
        return otherwise;
    }
}
