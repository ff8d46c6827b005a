package io.github.redislock.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.internal.transport.ClusterView.Node;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConfiguration;

/** A shard for each primary. A promoted replica takes over its predecessor's shard, and with it that one's history. */
final class ClusterTopology extends DiscoveredTopology<ClusterView> {

    private static final long ROUTINE_NANOS = SECONDS.toNanos(5);

    private final List<Address> seeds;
    private volatile List<Node> nodes = List.of();
    private volatile @Nullable CommandBatcher[] bySlot = new CommandBatcher[ClusterSlotHashUtil.SLOT_COUNT];

    ClusterTopology(Environment environment, Runnable onConnected, RedisClusterConfiguration configuration) {
        super(environment, Authority.CLUSTER, onConnected, ROUTINE_NANOS);
        this.seeds = Address.of(configuration.getClusterNodes());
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
            return environment.driver.connect(preferred);
        } catch (RuntimeException e) {
            if (preferred.equals(informant)) {
                throw e;
            }
            return environment.driver.connect(informant);
        }
    }

    @Override
    ClusterView question(Connection connection, Address informant) {
        Reply reply = connection
                .exchange(environment.settings.commandTimeout(), Request.of("CLUSTER", "NODES"))
                .get(0);
        return ClusterView.parse(reply.orThrow().text(0), informant);
    }

    @Override
    void learn(ClusterView newest, Collection<Answer<ClusterView>> answers) {
        List<Node> primaries = newest.primaries();
        if (!newest.nodes().equals(nodes)) {
            nodes = newest.nodes();
            assignBatchers(newest, primaries);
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
    @Nullable
    CommandBatcher batcherFor(int slot) {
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
                environment.after(environment.settings.commandTimeout().toNanos(), batcher::close);
            }
        }
    }

    /** Returns the slot of a primary's witness, or -1 if the key prefix puts every lock on another primary. */
    private int homeSlot(Node primary) {
        int slot = environment.names.onlySlot().orElse(primary.slots().nextSetBit(0));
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
