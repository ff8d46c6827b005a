package io.github.redislock.internal.transport.topology;

import static java.util.Objects.requireNonNull;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.recovery.Slots;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.Target;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Driver;
import io.github.redislock.internal.transport.redis.Request;
import io.github.redislock.internal.transport.topology.ClusterView.Node;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** A batcher for each primary. A promoted replica takes over its predecessor's batcher, and with it that one's history. */
public final class ClusterTopology extends DiscoveredTopology<ClusterView> {

    /** The nodes are asked together, so answers of one round are closer than this. */
    private static final long ONE_ROUND_NANOS = 200_000_000;

    private final Driver driver;
    private final Policy policy;
    private final List<Address> seeds;
    private volatile List<Node> nodes = List.of();

    /** What each node last said that it was migrating, and where that put the records. Only {@link #learn} uses these. */
    private final Map<String, BitSet> leaving = new HashMap<>();

    private List<Target> targets = List.of();
    private volatile @Nullable CommandBatcher[] bySlot = new CommandBatcher[ClusterSlotHashUtil.SLOT_COUNT];

    public ClusterTopology(
            Scheduler scheduler,
            Executor background,
            CommandBatcher.Factory batchers,
            Driver driver,
            Policy policy,
            List<Address> seeds) {
        super(scheduler, background, batchers, Authority.CLUSTER);
        this.driver = driver;
        this.policy = policy;
        this.seeds = seeds;
    }

    /** The primaries, whose votes count. When one is silent, also those who may know its successor. */
    @Override
    List<Address> addresses() {
        boolean searching = batchers.isEmpty()
                || nodes.stream().anyMatch(node -> !node.slots().isEmpty() && isSilent(node.address()));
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
    CompletableFuture<ClusterView> question(Connection connection, Address informant, @Nullable ClusterView last) {
        return connection
                .ask(policy.commandTimeout(), Request.of("CLUSTER", "NODES"))
                .thenApply(replies -> ClusterView.parse(replies.get(0).orThrow().text(0), informant));
    }

    @Override
    void learn(ClusterView newest, Collection<Answer<ClusterView>> answers) {
        List<Node> primaries = newest.primaries();
        answers.forEach(
                answer -> leaving.put(answer.view().informant(), answer.view().leaving()));
        leaving.keySet().retainAll(newest.nodes().stream().map(Node::id).collect(Collectors.toSet()));
        List<Target> nextTargets = primaries.stream().map(this::target).toList();
        if (!newest.nodes().equals(nodes) || !nextTargets.equals(targets)) {
            nodes = newest.nodes();
            targets = nextTargets;
            // By its highest slot, since resharding starts with the lowest.
            driver.learnRoutes(primaries.stream()
                    .flatMap(node -> node.addresses().stream()
                            .map(address -> Map.entry(address, node.slots().length() - 1)))
                    .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (one, other) -> one)));
            assignBatchers(primaries);
            doubt(); // In a resharding one change follows another, and all processes should keep up with them.
        }
        Set<String> voters = primaries.stream().map(Node::id).collect(Collectors.toSet());
        // A primary that has voted for a successor may not have heard yet that it won, but does flag the old one.
        Map<String, Map<String, BitSet>> votes = answers.stream()
                .map(Answer::view)
                .filter(view -> voters.contains(view.informant()))
                .collect(Collectors.toMap(ClusterView::informant, ClusterView::healthyOwners));
        for (Node primary : primaries) {
            int home = homeSlot(primary);
            CommandBatcher batcher = home < 0 ? null : bySlot[home];
            List<Answer<ClusterView>> majority = majorityFor(primary, answers, votes, voters.size());
            if (batcher != null && !majority.isEmpty()) {
                BitSet agreed = majority.stream()
                        .map(answer -> requireNonNull(votes.get(answer.view().informant()))
                                .get(primary.id()))
                        .reduce(primary.slots(), Slots::both);
                batcher.supervisor.named(
                        primary.address(), majority.get(majority.size() - 1).askedAt(), agreed);
            }
        }
    }

    /** A majority that agrees on every slot, if it is about as fresh as any, so that one node's doubt closes no slot. */
    private List<Answer<ClusterView>> majorityFor(
            Node primary, Collection<Answer<ClusterView>> answers, Map<String, Map<String, BitSet>> votes, int voters) {
        Function<ClusterView, BitSet> vote =
                view -> votes.getOrDefault(view.informant(), Map.of()).getOrDefault(primary.id(), Slots.NONE);
        List<Answer<ClusterView>> latest = majority(
                answers,
                voters,
                view -> votes.getOrDefault(view.informant(), Map.of()).containsKey(primary.id()));
        if (latest.isEmpty()) {
            return latest;
        }
        long freshFrom = latest.get(latest.size() - 1).askedAt() - ONE_ROUND_NANOS;
        List<Answer<ClusterView>> unanimous = majority(
                answers,
                voters,
                view -> vote.apply(view).intersects(primary.slots())
                        && Slots.both(vote.apply(view), primary.slots()).equals(primary.slots()));
        return !unanimous.isEmpty() && unanimous.get(unanimous.size() - 1).askedAt() >= freshFrom ? unanimous : latest;
    }

    @Override
    public @Nullable CommandBatcher batcherFor(int slot) {
        return bySlot[slot];
    }

    private void assignBatchers(List<Node> primaries) {
        @Nullable CommandBatcher[] next = bySlot.clone();
        for (Node primary : primaries) {
            int home = homeSlot(primary);
            if (home >= 0) {
                CommandBatcher batcher = batcherOf(primary, bySlot[home], primaries);
                batcher.supervisor.pointAt(target(primary));
                primary.slots().stream().forEach(slot -> next[slot] = batcher);
            }
        }
        bySlot = next;
        Set<CommandBatcher> serving = new HashSet<>(Arrays.asList(next));
        for (CommandBatcher batcher : List.copyOf(batchers)) {
            if (!serving.contains(batcher)) {
                batchers.remove(batcher);
                batcher.retire();
                // Late, so that what is in flight can return and be redirected.
                scheduler.after(policy.commandTimeout().toNanos(), batcher::close);
            }
        }
    }

    private Target target(Node primary) {
        BitSet staying = Slots.without(primary.slots(), leaving.getOrDefault(primary.id(), Slots.NONE));
        return new Target(primary.addresses(), homeSlot(primary), primary.id(), staying.equals(ALL_SLOTS));
    }

    /** Returns the slot of a primary's recovery record, or -1 if the key prefix puts every lock on another primary. A slot that is migrating will not do, since no heartbeat could run there. */
    private int homeSlot(Node primary) {
        int slot = policy.names()
                .onlySlot()
                .orElseGet(() -> primary.roundestSlot(leaving.getOrDefault(primary.id(), Slots.NONE)));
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
        return replaced ? requireNonNull(predecessor) : addBatcher(predecessor);
    }
}
