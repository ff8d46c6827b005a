package io.github.redislock.internal.engine.deadlock;

import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.KeyState;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Who waits for whom, as far as that can be reached from one wait. An edge goes from a wait to the waits of those who
 * hold its key. A wait is <em>stuck</em> if it can end only after a stuck wait has.
 */
final class WaitGraph {

    /** A wait, however many leases it was announced on. */
    record Node(String waitId, String key, Mode mode) {

        static Node of(AnnouncedWait blocked) {
            return new Node(blocked.waitId(), blocked.key(), blocked.mode());
        }
    }

    private final LockStore store;
    private final Node start;
    private final Map<String, KeyState> byKey = new HashMap<>();
    private final Set<Node> nodes = new HashSet<>();
    private final CompletableFuture<WaitGraph> explored = new CompletableFuture<>();

    /** Whether every wait so far has had just one way on. */
    private boolean linear = true;

    private WaitGraph(LockStore store, Node start) {
        this.store = store;
        this.start = start;
    }

    /** Reads the graph from the store, a level at a time. */
    static CompletableFuture<WaitGraph> from(Node start, LockStore store) {
        WaitGraph graph = new WaitGraph(store, start);
        graph.nodes.add(start);
        graph.explore(Set.of(start.key()));
        return graph.explored;
    }

    int keysRead() {
        return byKey.size();
    }

    /**
     * Returns a cycle of stuck waits that starts with ours, if ours is the one to give up. That is the latest wait of
     * all that are in a cycle with it, on which every process agrees.
     */
    List<Node> cycleToBreak() {
        Set<Node> stuck = stuck();
        Map<Node, List<Node>> waitedForBy = new HashMap<>();
        stuck.forEach(node -> next(node)
                .filter(stuck::contains)
                .forEach(next -> waitedForBy
                        .computeIfAbsent(next, unused -> new ArrayList<>())
                        .add(node)));
        // Going backwards from ours finds all that lead to it, each with its next step on the way.
        Map<Node, Node> towardsStart = new HashMap<>();
        for (Deque<Node> open = new ArrayDeque<>(List.of(start)); !open.isEmpty(); ) {
            Node node = open.remove();
            for (Node before : waitedForBy.getOrDefault(node, List.of())) {
                if (towardsStart.putIfAbsent(before, node) == null) {
                    open.add(before);
                }
            }
        }
        if (!towardsStart.containsKey(start) || towardsStart.keySet().stream().anyMatch(this::isLaterThanOurs)) {
            return List.of();
        }
        List<Node> cycle = new ArrayList<>(List.of(start));
        for (Node node = towardsStart.get(start); node != null && !node.equals(start); node = towardsStart.get(node)) {
            cycle.add(node);
        }
        return cycle;
    }

    /** A loop, since a store that answers at once would otherwise recurse once for each key of a long chain. */
    private void explore(Set<String> first) {
        for (Set<String> keys = first; !keys.isEmpty(); ) {
            Map<String, CompletableFuture<KeyState>> answers =
                    keys.stream().collect(Collectors.toMap(key -> key, store::keyState));
            CompletableFuture<Void> all =
                    CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new));
            if (!all.isDone() || all.isCompletedExceptionally()) {
                all.thenRun(() -> explore(take(answers))).exceptionally(failure -> {
                    explored.completeExceptionally(failure);
                    return null;
                });
                return;
            }
            keys = take(answers);
        }
        explored.complete(this);
    }

    /** Returns the keys to read next. */
    private Set<String> take(Map<String, CompletableFuture<KeyState>> answers) {
        List<Node> found = new ArrayList<>();
        answers.forEach((key, answer) -> {
            byKey.put(key, answer.join());
            answer.join().blocked().stream().map(Node::of).filter(nodes::add).forEach(found::add);
        });
        linear &= found.size() <= 1;
        // Any cycle through ours would pass this wait, which is then the one to give up.
        if (linear
                && found.stream().anyMatch(this::isLaterThanOurs)
                && answers.values().stream()
                        .allMatch(answer -> answer.join().blocked().size() == 1)) {
            return Set.of();
        }
        return found.stream()
                .map(Node::key)
                .filter(key -> !byKey.containsKey(key))
                .collect(Collectors.toSet());
    }

    /** Starts with all, and takes out each that something outside the set could let go on. */
    private Set<Node> stuck() {
        Set<Node> stuck = new HashSet<>(nodes);
        Map<Node, List<Node>> dependents = new HashMap<>();
        nodes.forEach(node -> next(node)
                .forEach(next -> dependents
                        .computeIfAbsent(next, unused -> new ArrayList<>())
                        .add(node)));
        for (Deque<Node> doubtful = new ArrayDeque<>(nodes); !doubtful.isEmpty(); ) {
            Node node = doubtful.remove();
            if (stuck.contains(node) && !isHeldUp(node, stuck)) {
                stuck.remove(node);
                doubtful.addAll(dependents.getOrDefault(node, List.of()));
            }
        }
        return stuck;
    }

    private boolean isHeldUp(Node node, Set<Node> stuck) {
        KeyState state = byKey.get(node.key());
        Mode held = state == null ? null : state.held();
        if (state == null || held == null) {
            return false;
        }
        Map<String, Integer> stuckHolders = new HashMap<>();
        state.blocked().stream()
                .filter(holder -> stuck.contains(Node.of(holder)))
                .forEach(holder -> stuckHolders.put(holder.owner(), holder.heldPermits()));
        if (stuckHolders.isEmpty()) {
            return false;
        } else if (held.kind() != node.mode().kind() || held.isMutex()) {
            return true;
        } else if (held.kind() == Kind.SHARED) {
            return state.writerQueued(); // A reader waits for other readers only behind a writer who does.
        }
        int kept = stuckHolders.values().stream().mapToInt(Integer::intValue).sum();
        return kept + Math.max(node.mode().taken(), state.firstNeeds())
                > Math.min(held.permits(), node.mode().permits());
    }

    private Stream<Node> next(Node node) {
        return Stream.ofNullable(byKey.get(node.key()))
                .flatMap(state -> state.blocked().stream())
                .map(Node::of);
    }

    private boolean isLaterThanOurs(Node node) {
        return node.waitId().compareTo(start.waitId()) > 0;
    }
}
