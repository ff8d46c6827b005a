package io.github.redislock.strategy;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.Job;
import io.github.redislock.JobRun;
import io.github.redislock.Leadership;
import io.github.redislock.Limits;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockException;
import io.github.redislock.LockListener;
import io.github.redislock.LockSettings;
import io.github.redislock.Lockable;
import io.github.redislock.LockedAction;
import io.github.redislock.RedisLock;
import io.github.redislock.SharedLeadership;
import io.github.redislock.internal.concurrent.Futures;
import io.github.redislock.internal.concurrent.LockThreads;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.engine.HealthProbe;
import io.github.redislock.internal.engine.callback.Callbacks;
import io.github.redislock.internal.engine.lease.Leases;
import io.github.redislock.internal.engine.lease.LockOptions;
import io.github.redislock.internal.engine.lease.ReleaseRetrier;
import io.github.redislock.internal.engine.lease.RenewingLease;
import io.github.redislock.internal.engine.named.NamedLocks;
import io.github.redislock.internal.engine.scope.KeyedLockable;
import io.github.redislock.internal.engine.waiting.KeyQueues;
import io.github.redislock.internal.recipe.Candidacies;
import io.github.redislock.internal.recipe.Jobs;
import io.github.redislock.internal.store.Kind;
import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.transaction.BlockingTransactions;
import java.time.Clock;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import lombok.extern.slf4j.Slf4j;

/** Puts the parts of the engine together over one store. A strategy only chooses that store. */
@Slf4j
abstract class AbstractRedisLock implements RedisLock, LockAdmin {

    private static final int MAX_LISTED = 1000;
    private static final long IDLE_CHECK_NANOS = MILLISECONDS.toNanos(20);

    private final LockThreads threads = new LockThreads();

    private final Callbacks callbacks = new Callbacks(threads.lossNotices(), threads.completions());
    private final AtomicBoolean closed = new AtomicBoolean();
    private final Candidacies candidacies = new Candidacies(threads::forCallersCode);
    private final LockSettings settings;

    private final Scheduler scheduler;
    private final ReleaseRetrier releases;
    private final LockStore store;

    private final KeyQueues queues;
    private final NamedLocks namedLocks;
    private final HealthProbe health;
    private final Jobs jobs;

    /**
     * Connects, and returns once the first lock can be expected to succeed.
     *
     * @param time gives the scheduler that locks go by, from the real one
     * @param clock the time of day, against which {@link #lock} reads its deadline
     */
    AbstractRedisLock(LockSettings settings, LockStore.Factory stores, UnaryOperator<Scheduler> time, Clock clock) {
        ProcessIdentity process = new ProcessIdentity(settings.applicationName());
        this.settings = settings;
        this.scheduler = time.apply(threads);
        this.releases = new ReleaseRetrier(scheduler);
        this.store = stores.create(process, scheduler, new Events());

        Leases leases = new Leases(settings, store, scheduler, releases);
        this.queues = new KeyQueues(settings, process, store, scheduler, leases, callbacks);
        this.namedLocks = new NamedLocks(store, process, releases, leases, callbacks, scheduler, clock);
        this.health = new HealthProbe(settings, store, queues, process);
        this.jobs = new Jobs(
                this,
                ProcessIdentity.party(process.name() + '|'),
                scheduler::now,
                candidacies::areStopped,
                (job, run) -> callbacks.tell(listener -> listener.jobEnded(job, run)));
        try {
            store.connect();
        } catch (LockException refusal) {
            store.close();
            threads.close();
            throw refusal;
        }
    }

    @Override
    public boolean tryLock(String key, String requestId, long expireMillis) {
        return namedLocks.tryLock(key, requestId, expireMillis);
    }

    @Override
    public boolean releaseLock(String key, String requestId) {
        return namedLocks.releaseLock(key, requestId);
    }

    @Override
    public boolean extendLock(String key, String requestId, long expireMillis) {
        return namedLocks.extendLock(key, requestId, expireMillis);
    }

    @Override
    public Optional<String> holderOf(String key) {
        return namedLocks.holderOf(key);
    }

    @Override
    public boolean lock(String key, String value) {
        return namedLocks.lock(key, value);
    }

    @Override
    public void unlock(String key, String value) {
        namedLocks.unlock(key, value);
    }

    @Override
    public Lockable mutex(String key) {
        return lockable(List.of(Limits.text("key", key)), Mode.MUTEX);
    }

    @Override
    public Lockable shared(String key) {
        return lockable(List.of(Limits.text("key", key)), Mode.SHARED);
    }

    @Override
    public Lockable semaphore(String key, int permits, int taken) {
        if (permits < 1) {
            throw new IllegalArgumentException("permits must be above zero, but is " + permits);
        } else if (taken < 1 || taken > Math.min(permits, Limits.MAX_PERMITS_TAKEN)) {
            throw new IllegalArgumentException(
                    "taken must be from 1 to " + Math.min(permits, Limits.MAX_PERMITS_TAKEN) + ", but is " + taken);
        }
        return lockable(List.of(Limits.text("key", key)), new Mode(Kind.SEMAPHORE, permits, taken));
    }

    @Override
    public Leadership lead(String key, LockedAction<?> work) {
        return candidacies.lead(this, key, work);
    }

    @Override
    public SharedLeadership leadEvenly(String group, Collection<String> keys, LockedAction<?> work) {
        return candidacies.leadEvenly(this, group, keys, work);
    }

    @Override
    public Job job(String name) {
        return jobs.named(name);
    }

    @Override
    public Map<String, JobRun> jobs() {
        return jobs.among(store.list(2 * MAX_LISTED, Jobs::isRecord).locks());
    }

    @Override
    public Lockable allOf(Collection<String> keys) {
        return lockable(Limits.sortedKeys(keys), Mode.MUTEX);
    }

    @Override
    public LockAdmin admin() {
        return this;
    }

    @Override
    public Listing list(int limit) {
        if (limit < 1 || limit > MAX_LISTED) {
            throw new IllegalArgumentException("limit must be from 1 to " + MAX_LISTED + ", but is " + limit);
        }
        return store.list(limit, key -> !Jobs.isRecord(key));
    }

    @Override
    public Optional<HeldLock> describe(String key) {
        return Futures.join(store.describe(Limits.text("key", key)));
    }

    @Override
    public boolean forceRelease(String key) {
        boolean released = Futures.join(store.forceRelease(Limits.text("key", key)));
        if (released) {
            log.warn("Lock '{}' was released by force", key);
        }
        return released;
    }

    @Override
    public int holders() {
        return queues.holders();
    }

    @Override
    public int waiters() {
        return queues.waiters();
    }

    @Override
    public Status status() {
        return health.status();
    }

    @Override
    public void addListener(LockListener listener) {
        callbacks.add(listener);
    }

    @Override
    public CompletableFuture<Void> finishWork(Duration longestWait) {
        candidacies.stop();
        long now = scheduler.now();
        queues.dismissWaiters(now + Limits.nanos("longestWait", longestWait));
        return completeWhen(() -> !queues.hasWorkFrom(now), new CompletableFuture<>());
    }

    @Override
    public CompletableFuture<Void> drain() {
        candidacies.stop();
        queues.drain();
        return completeWhen(queues::isEmpty, new CompletableFuture<>());
    }

    @Override
    public void disconnect() {
        releases.settle(settings.commandTimeout());
        queues.allLeases().forEach(lease -> lease.lose("the RedisLock was disconnected"));
        store.disconnect();
    }

    @Override
    public void resume() {
        store.connect();
        queues.resume();
        if (!closed.get()) {
            candidacies.start();
        }
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            Candidacies.awaitEnd(candidacies.stop());
            queues.close();
            releases.settle(settings.commandTimeout());
            store.close();
            threads.close();
        }
    }

    private Lockable lockable(List<String> keys, Mode mode) {
        return new KeyedLockable(
                queues,
                callbacks,
                scheduler,
                BlockingTransactions::current,
                keys,
                LockOptions.of(mode, settings.lease().toMillis()).withAwaitsRelease(!settings.releaseWithoutWaiting()));
    }

    private CompletableFuture<Void> completeWhen(BooleanSupplier condition, CompletableFuture<Void> done) {
        if (closed.get() || condition.getAsBoolean()) {
            threads.completions().execute(() -> done.complete(null));
        } else if (!done.isDone()) {
            threads.after(IDLE_CHECK_NANOS, () -> completeWhen(condition, done));
        }
        return done;
    }

    private final class Events implements StoreEvents {

        @Override
        public void mayBeFree(String key) {
            queues.wake(key);
        }

        @Override
        public void granted(String key, String owner, Offer offer) {
            queues.granted(key, owner, offer);
        }

        @Override
        public void mayBeLost(String key) {
            queues.leasesOn(key).forEach(RenewingLease::recheck);
        }

        @Override
        public void anyMayBeFree() {
            queues.wakeAll();
        }

        @Override
        public void anyMayBeLost() {
            queues.allLeases().forEach(RenewingLease::recheck);
        }

        @Override
        public void recoveryBegan(String cause) {
            callbacks.recoveryBegan(cause);
        }

        @Override
        public void recoveryEnded(Duration length, List<Party> absent) {
            callbacks.recoveryEnded(length, absent);
        }
    }
}
