package io.github.redislock.internal.engine.deadlock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockDeadlockException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.lease.LeaseHandle;
import io.github.redislock.internal.store.AnnouncedWait;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.ProcessIdentity;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Watches one wait of a caller that holds other keys. Once it has lasted a while, the wait is announced on each of
 * those keys, and the announcements of others are followed from the awaited key. If they lead back here twice running,
 * all of those waits were going on at one moment, and the latest of them gives up.
 */
@RequiredArgsConstructor
public final class DeadlockWatch {

    private static final long FIRST_CHECK_NANOS = MILLISECONDS.toNanos(400);
    private static final long PERIOD_NANOS = MILLISECONDS.toNanos(300);

    /** Each wait in a long chain reads much of it, so those check less often. */
    private static final long NANOS_FOR_A_KEY = MILLISECONDS.toNanos(5);

    private static final long LONGEST_PERIOD_NANOS = MILLISECONDS.toNanos(AnnouncedWait.LIFE_MILLIS / 2);

    private static final int MAX_NAMED = 20;

    private final LockStore store;
    private final Scheduler scheduler;
    private final ProcessIdentity process;
    private final WatchedWait wait;
    private final Mode mode;

    /** Gives the leases that cannot be released before this wait has ended. */
    private final Supplier<List<LeaseHandle>> held;

    /** By the key that is held. */
    @GuardedBy("this")
    private Map<LeaseId, AnnouncedWait> announced = Map.of();

    @GuardedBy("this")
    private WaitGraph.@Nullable Node node;

    @GuardedBy("this")
    private Scheduler.@Nullable Timer timer;

    public void start() {
        checkAfter(FIRST_CHECK_NANOS);
    }

    private synchronized void checkAfter(long nanos) {
        if (!wait.isDone()) {
            timer = scheduler.after(nanos, this::check);
        }
    }

    private void check() {
        String key = wait.awaitedKey();
        List<LeaseId> leases = Stream.concat(held.get().stream(), wait.wonSoFar().stream())
                .filter(LeaseHandle::isHeld)
                .map(LeaseHandle::id)
                .toList();
        if (key == null || leases.isEmpty()) {
            announce(Map.of());
            checkAfter(PERIOD_NANOS);
            return;
        }
        WaitGraph.Node ours = nodeFor(key);
        announce(leases.stream()
                        .collect(Collectors.toMap(
                                lease -> lease,
                                lease -> new AnnouncedWait(
                                        lease.owner(), lease.mode().taken(), ours.waitId(), key, mode),
                                (one, same) -> one)))
                .thenCompose(done -> WaitGraph.from(ours, store))
                .thenCompose(graph -> confirm(ours, graph.cycleToBreak()).thenApply(done -> graph.keysRead()))
                .whenComplete((keys, failure) -> checkAfter(
                        failure != null
                                ? PERIOD_NANOS
                                : Math.min(LONGEST_PERIOD_NANOS, PERIOD_NANOS + keys * NANOS_FOR_A_KEY)));
    }

    private CompletableFuture<Void> confirm(WaitGraph.Node ours, List<WaitGraph.Node> cycle) {
        if (cycle.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        return WaitGraph.from(ours, store).thenAccept(again -> {
            if (Set.copyOf(again.cycleToBreak()).equals(Set.copyOf(cycle))
                    && ours.key().equals(wait.awaitedKey())) {
                wait.giveUp(refusal(cycle));
            }
        });
    }

    private synchronized WaitGraph.Node nodeFor(String key) {
        if (node == null || !node.key().equals(key)) {
            node = new WaitGraph.Node(System.currentTimeMillis() + " " + process.newOwner(), key, mode);
        }
        return node;
    }

    private CompletableFuture<Void> announce(Map<LeaseId, AnnouncedWait> now) {
        Map<LeaseId, AnnouncedWait> before;
        synchronized (this) {
            before = announced;
            announced = now;
        }
        before.forEach((lease, blocked) -> {
            if (!blocked.equals(now.get(lease))) {
                store.announce(lease, blocked, 0);
            }
        });
        CompletableFuture<Void> sent = CompletableFuture.allOf(now.entrySet().stream()
                .map(entry -> store.announce(entry.getKey(), entry.getValue(), AnnouncedWait.LIFE_MILLIS))
                .toArray(CompletableFuture<?>[]::new));
        if (wait.isDone()) {
            // The wait ended just now, and its own retraction may have gone out first.
            now.forEach((lease, blocked) -> store.announce(lease, blocked, 0));
        }
        return sent;
    }

    /** To be called when the wait has ended. */
    public void stop() {
        synchronized (this) {
            if (timer != null) {
                timer.cancel();
            }
            if (announced.isEmpty()) {
                return;
            }
        }
        announce(Map.of());
    }

    private static LockDeadlockException refusal(List<WaitGraph.Node> cycle) {
        List<LockAdmin.Party> parties =
                cycle.stream().map(node -> ProcessIdentity.party(node.waitId())).toList();
        StringBuilder text = new StringBuilder("Deadlock: this caller in ").append(parties.get(0));
        for (int i = 0; i < Math.min(cycle.size(), MAX_NAMED); i++) {
            text.append(i == 0 ? "" : ", who")
                    .append(" waits for '")
                    .append(cycle.get(i).key())
                    .append("', held by ");
            text.append(i + 1 == cycle.size() ? "this caller" : parties.get(i + 1));
        }
        text.append(cycle.size() > MAX_NAMED ? ", and so on through " + cycle.size() + " keys" : "")
                .append(". It gave up, so that the others can go on");
        return new LockDeadlockException(
                text.toString(), cycle.stream().map(WaitGraph.Node::key).toList(), parties.get(1 % parties.size()));
    }
}
