package io.github.redislock.internal.transport.direct.topology;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.CommandBatcher;
import io.github.redislock.internal.transport.direct.topology.ClusterView.Node;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.trust.Timing;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConfiguration;

/** A batcher for each primary. A promoted replica takes over its predecessor's batcher, and with it that one's history. */
public final class ClusterTopology extends DiscoveredTopology<ClusterView> {

    private static final long LONGEST_ROUTINE_MILLIS = 5000;

    private final DirectDriver driver;
    private final Policy policy;
    private final List<Address> seeds;
    private volatile List<Node> nodes = List.of();
    private volatile @Nullable CommandBatcher[] bySlot = new CommandBatcher[ClusterSlotHashUtil.SLOT_COUNT];

    public ClusterTopology(
            Scheduler scheduler,
            Executor background,
            CommandBatcher.Factory batchers,
            DirectDriver driver,
            Policy policy) {
        super(scheduler, background, batchers, Authority.CLUSTER, routineNanos(policy.timing()));
        this.driver = driver;
        this.policy = policy;
        this.seeds = Address.of(((RedisClusterConfiguration) driver.configuration()).getClusterNodes());
    }

    /** The primaries, whose verdict counts. When one is lost, also those who may know its successor. */
    @Override
    List<Address> addresses() {
        boolean searching =
                batchers.isEmpty() || batchers.stream().anyMatch(batcher -> batcher.supervisor.primary() == null);
        Stream<Address> members = nodes.stream()
                .filter(node -> searching || !node.slots().isEmpty())
                .map(Node::address);
        return Stream.concat(members, searching ? seeds.stream() : Stream.empty())
                .distinct()
                .toList();
    }

    @Override
    Connection connect(Address informant) {
        Address preferred = nodes.stream()
                .filter(node -> node.address().equals(informant))
                .map(node -> node.addresses().get(0))
                .findAny()
                .orElse(informant);
        try {
            return driver.connect(preferred);
        } catch (RuntimeException e) {
            if (preferred.equals(informant)) {
                throw e;
            }
            return driver.connect(informant);
        }
    }

    @Override
    ClusterView question(Connection connection, Address informant) {
        Reply reply = connection
                .exchange(policy.commandTimeout(), Request.of("CLUSTER", "NODES"))
                .get(0);
        return ClusterView.parse(reply.orThrow().text(0), informant);
    }

    @Override
    void learn(ClusterView newest, Collection<Answer<ClusterView>> answers) {
        List<Node> primaries = newest.primaries();
        if (!newest.nodes().equals(nodes)) {
            nodes = newest.nodes();
            assignBatchers(newest, primaries);
            doubt(); // In a resharding one change follows another, and all processes should keep up with them.
        }
        Set<String> voters = primaries.stream().map(Node::id).collect(Collectors.toSet());
        for (Node primary : primaries) {
            int slot = homeSlot(primary);
            CommandBatcher batcher = slot < 0 ? null : bySlot[slot];
            for (boolean healthy : batcher == null ? List.<Boolean>of() : List.of(false, true)) {
                // A primary that has voted for a successor may not have heard yet that it won, but does flag this one.
                Predicate<ClusterView> namesIt = view -> voters.contains(view.informant())
                        && view.ownerOf(slot)
                                .filter(owner -> owner.id().equals(primary.id()) && !(healthy && owner.failing()))
                                .isPresent();
                majority(answers, voters.size(), namesIt)
                        .ifPresent(askedAt ->
                                requireNonNull(batcher).supervisor.named(primary.address(), askedAt, healthy));
            }
        }
    }

    @Override
    protected @Nullable CommandBatcher batcherFor(int slot) {
        return bySlot[slot];
    }

    private void assignBatchers(ClusterView view, List<Node> primaries) {
        @Nullable CommandBatcher[] next = bySlot.clone();
        for (Node primary : primaries) {
            int home = homeSlot(primary);
            if (home >= 0) {
                CommandBatcher batcher = batcherOf(primary, bySlot[home], primaries);
                batcher.supervisor.pointAt(primary.addresses(), home, view.replicasOf(primary));
                primary.slots().stream().forEach(slot -> next[slot] = batcher);
            }
        }
        bySlot = next;
        Set<CommandBatcher> serving = new HashSet<>(Arrays.asList(next));
        for (CommandBatcher batcher : List.copyOf(batchers)) {
            if (!serving.contains(batcher)) {
                batchers.remove(batcher);
                // Late, so that what is in flight can return and be redirected.
                scheduler.after(policy.commandTimeout().toNanos(), batcher::close);
            }
        }
    }

    /** A witness can move to a slot that its primary has gained, and every process must follow well within a grace. */
    private static long routineNanos(Timing timing) {
        return MILLISECONDS.toNanos(Math.min(LONGEST_ROUTINE_MILLIS, Math.max(timing.freshness(), timing.grace() / 3)));
    }

    /** Returns the slot of a primary's witness, or -1 if the key prefix puts every lock on another primary. */
    private int homeSlot(Node primary) {
        int slot = policy.names().onlySlot().orElseGet(primary::roundestSlot);
        return primary.slots().get(slot) ? slot : -1;
    }

    private CommandBatcher batcherOf(Node primary, @Nullable CommandBatcher predecessor, List<Node> primaries) {
        for (CommandBatcher batcher : batchers) {
            if (batcher.supervisor.pointsAt(primary.address())) {
                return batcher;
            }
        }
        boolean replaced = predecessor != null
                && primaries.stream().noneMatch(node -> predecessor.supervisor.pointsAt(node.address()));
        return replaced ? requireNonNull(predecessor) : addBatcher();
    }
}
