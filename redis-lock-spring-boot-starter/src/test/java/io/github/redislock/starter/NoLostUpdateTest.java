package io.github.redislock.starter;

import static io.github.redislock.testkit.Threads.inParallel;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.starter.Mappings.Account;
import io.github.redislock.starter.Mappings.Address;
import io.github.redislock.starter.Mappings.Animal;
import io.github.redislock.starter.Mappings.Branch;
import io.github.redislock.starter.Mappings.Cached;
import io.github.redislock.starter.Mappings.Card;
import io.github.redislock.starter.Mappings.Document;
import io.github.redislock.starter.Mappings.Dog;
import io.github.redislock.starter.Mappings.Dynamic;
import io.github.redislock.starter.Mappings.Entry;
import io.github.redislock.starter.Mappings.Hideable;
import io.github.redislock.starter.Mappings.Historic;
import io.github.redislock.starter.Mappings.Limits;
import io.github.redislock.starter.Mappings.Pair;
import io.github.redislock.starter.Mappings.Playlist;
import io.github.redislock.starter.Mappings.Remote;
import io.github.redislock.starter.Mappings.Stamped;
import io.github.redislock.starter.Mappings.Stop;
import io.github.redislock.starter.Mappings.Task;
import io.github.redislock.starter.Mappings.Unversioned;
import io.github.redislock.starter.Mappings.Versioned;
import io.github.redislock.testkit.Io;
import jakarta.persistence.LockModeType;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.Optional;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.data.domain.Pageable;

/**
 * In each round, every thread loads first, and only then do they take the lock in turn. So all but the first have
 * stale data, and each must either store its change or be refused.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("thorough")
class NoLostUpdateTest extends StarterTestBase {

    private static final int THREADS = 3;
    private static final int ROUNDS = 3;
    private static final int ALL = THREADS * ROUNDS;

    /**
     * One way to count up.
     *
     * @param load runs before the lock, and returns what runs under it
     * @param query gives how far the database has counted
     */
    private record Counter(String name, Supplier<Runnable> load, String query) {
        @Override
        public String toString() {
            return name;
        }
    }

    private Bank bank;

    @BeforeAll
    void open() {
        bank = new Bank(server);
    }

    @AfterAll
    void close() {
        Optional.ofNullable(bank).ifPresent(Bank::close);
    }

    @BeforeEach
    void reset() {
        bank.reset();
    }

    @ParameterizedTest
    @MethodSource("columns")
    void whatIsFoundAgainCommitsEveryTime(Change<?> column) {
        assertCommits(column.counter(bank, true), ALL, false);
    }

    @ParameterizedTest
    @MethodSource("columns")
    void whatIsFoundAgainCommitsEveryTimeWithOpenInView(Change<?> column) {
        assertCommits(column.counter(bank, true), ALL, true);
    }

    @ParameterizedTest
    @MethodSource("columns")
    void whatIsNotFoundAgainIsRefusedIfItIsStale(Change<?> column) {
        assertCommits(column.counter(bank, false), ROUNDS, false);
    }

    @ParameterizedTest
    @MethodSource("harmless")
    void aWriteThatUndoesNothingCommits(Counter counter) {
        assertCommits(counter, ALL, false);
    }

    @ParameterizedTest
    @MethodSource("harmful")
    void aWriteThatWouldUndoAnotherIsRefused(Counter counter) {
        assertCommits(counter, ROUNDS, false);
    }

    /** A way to change the row with the id 1. */
    private record Change<T>(String name, Class<T> type, Consumer<T> change, String query) {
        Counter counter(Bank bank, boolean findAgain) {
            return new Counter(
                    name,
                    () -> {
                        T early = bank.find(type);
                        return () -> change.accept(findAgain ? bank.find(type) : early);
                    },
                    query);
        }

        @Override
        public String toString() {
            return name;
        }
    }

    Stream<Change<?>> columns() {
        return Stream.of(
                new Change<>("a number", Account.class, Account::visit, "select visits from Account"),
                new Change<>(
                        "a decimal",
                        Account.class,
                        account -> account.balance = account.balance.add(new BigDecimal("0.01")),
                        "select (balance * 100)::int from Account"),
                new Change<>(
                        "an embeddable",
                        Account.class,
                        account -> account.address.moves++,
                        "select moves from Account"),
                new Change<>(
                        "a record",
                        Account.class,
                        account -> account.limits = new Limits(account.limits.daily() + 1, 0),
                        "select daily from Account"),
                new Change<>(
                        "a converted value",
                        Document.class,
                        document -> document.notes.text += "x",
                        "select length(notes) from Document"),
                new Change<>(
                        "an association",
                        Account.class,
                        account -> account.branch = bank.entities.getReference(Branch.class, account.branch.id() + 1),
                        "select branch_id - 1 from Account"),
                new Change<>(
                        "what a callback derives",
                        Account.class,
                        account -> account.visits = account.visitsWhenLoaded + 1,
                        "select visits from Account"),
                new Change<>(
                        "JSON",
                        Document.class,
                        document -> document.body.n++,
                        "select (body ->> 'n')::int from Document"),
                new Change<>("a child", Entry.class, entry -> entry.amount++, "select amount from Entry"),
                new Change<>("a dynamic update", Dynamic.class, row -> row.n++, "select n from Dynamic"),
                new Change<>("a subclass", Animal.class, dog -> ((Dog) dog).walks++, "select walks from Dog"),
                new Change<>("an audited entity", Historic.class, row -> row.n++, "select n from Historic"),
                new Change<>("a cached entity", Cached.class, row -> row.n++, "select n from Cached"),
                new Change<>(
                        "a restricted entity", Hideable.class, row -> row.n++, "select n from Hideable where id = 1"));
    }

    Stream<Counter> harmless() {
        String visits = "select visits from Account";
        AtomicInteger ids = new AtomicInteger(100);
        return Stream.of(
                onAccount(
                        "found by a derived query",
                        account -> bank.accounts
                                .findByHolder("first")
                                .orElseThrow()
                                .visit(),
                        visits),
                onAccount(
                        "found on a page",
                        account -> bank.accounts.page(1, Pageable.ofSize(5)).forEach(Account::visit),
                        visits),
                onAccount(
                        "found in a tuple",
                        account -> ((Account) bank.accounts.withHolders().get(0)[0]).visit(),
                        visits),
                new Counter(
                        "an id of two columns",
                        () -> {
                            bank.entities.find(Pair.class, new Pair.Key(1, 1));
                            return () -> bank.entities.find(Pair.class, new Pair.Key(1, 1)).n++;
                        },
                        "select n from Pair"),
                onAccount(
                        "found among all",
                        account -> bank.accounts.findAll().get(0).visit(),
                        visits),
                onAccount(
                        "found by id, and saved",
                        account -> {
                            bank.accounts.findById(1L).orElseThrow().visit();
                            bank.accounts.save(account);
                        },
                        visits),
                onAccount(
                        "found with a row lock",
                        account -> bank.entities
                                .find(Account.class, 1L, LockModeType.PESSIMISTIC_WRITE)
                                .visit(),
                        visits),
                new Counter(
                        "an embeddable that was kept",
                        () -> {
                            Address address = bank.find(Account.class).address;
                            return () -> {
                                bank.find(Account.class);
                                address.moves++;
                            };
                        },
                        "select moves from Account"),
                new Counter(
                        "a proxy",
                        () -> {
                            Account proxy = bank.entities.getReference(Account.class, 1L);
                            Hibernate.initialize(proxy);
                            return () -> bank.find(Account.class).visit();
                        },
                        visits),
                onAccount(
                        "added to a set",
                        account -> account.labels.add("" + ids.incrementAndGet()),
                        "select count(*) - 1 from Account_labels"),
                onAccount(
                        "added to a map",
                        account -> account.counters.put("" + ids.incrementAndGet(), 0),
                        "select count(*) - 2 from Account_counters"),
                onAccount(
                        "added to a one-to-many",
                        account -> account.cards.add(new Card()),
                        "select count(*) - 2 from Card where account_id = 1"),
                onAccount(
                        "added to an inverse collection",
                        account -> {
                            Entry entry = new Entry();
                            entry.id = ids.incrementAndGet();
                            entry.account = account;
                            account.entries.add(entry);
                        },
                        "select count(*) - 1 from Entry"));
    }

    Stream<Counter> harmful() {
        String visits = "select visits from Account";
        return Stream.of(
                onAccount("a bag", account -> account.tags.add("new"), "select count(*) - 1 from Account_tags"),
                onAccount(
                        "a bag whose owner is found again",
                        account -> bank.find(Account.class).tags.add("new"),
                        "select count(*) - 1 from Account_tags"),
                onAccount(
                        "a bag in an embeddable",
                        account -> account.address.lines.add("new"),
                        "select count(*) from Account_lines"),
                onAccount("a list", account -> account.steps.add(BigDecimal.ONE), "select count(*) from Account_steps"),
                onAccount(
                        "a value in a map",
                        account -> account.counters.merge("n", 1, Integer::sum),
                        "select sum(counters) from Account_counters"),
                onAccount(
                        "a many-to-many",
                        account -> account.visited.add(bank.find(Branch.class)),
                        "select count(*) from Account_Branch"),
                onAccount(
                        "an ordered one-to-many",
                        account -> account.route.add(new Stop()),
                        "select count(*) from Stop"),
                onAccount(
                        "a set that is replaced",
                        account -> {
                            account.labels = new HashSet<>(account.labels);
                            account.labels.add("" + account.labels.size());
                        },
                        "select count(*) - 1 from Account_labels"),
                onAccount(
                        "reached through an association",
                        account -> bank.find(Account.class).profile.views++,
                        "select views from Profile"),
                onAccount(
                        "found by native SQL", account -> bank.accounts.bySql(1).visit(), visits),
                onAccount(
                        "found by a query of the application's own",
                        account -> bank.entities
                                .createQuery("from Account", Account.class)
                                .getSingleResult()
                                .visit(),
                        visits),
                new Counter(
                        "changed before the lock",
                        () -> {
                            bank.find(Account.class).holder = "" + System.nanoTime();
                            return () -> bank.find(Account.class).visit();
                        },
                        visits),
                new Counter(
                        "an inverse list with positions",
                        () -> {
                            Playlist early = bank.find(Playlist.class);
                            Hibernate.initialize(early.tracks);
                            return early::addTrack;
                        },
                        "select count(*) from Track"),
                new Counter(
                        "an array",
                        () -> {
                            Playlist early = bank.find(Playlist.class);
                            return () -> early.plays[0]++;
                        },
                        "select plays from Playlist_plays"),
                new Counter(
                        "merged",
                        () -> {
                            Dynamic detached = new Dynamic();
                            detached.id = 1;
                            detached.n = bank.find(Dynamic.class).n + 1;
                            return () -> bank.entities.merge(detached);
                        },
                        "select n from Dynamic"),
                new Counter(
                        "a version",
                        () -> {
                            int next = bank.find(Versioned.class).n + 1;
                            return () -> bank.find(Versioned.class).n = next;
                        },
                        "select n from Versioned"));
    }

    @Test
    void aSecondPersistenceUnitIsCoveredToo() {
        bank.inBothUnits(() -> {
            bank.remote.find(Remote.class, 1L);
            bank.elsewhere.update("update Remote set n = 5");
            return bank.lock.mutex("k").call(LONG, lease -> ++bank.remote.find(Remote.class, 1L).n);
        });

        assertThat(bank.number("select n from Remote")).isEqualTo(6);
    }

    @Test
    void aReadOnlyTransactionFindsWhatIsStoredNow() {
        int seen = bank.readOnly(() -> {
            bank.find(Account.class);
            bank.elsewhere.update("update Account set visits = 5");
            return bank.lock.mutex("k").call(LONG, lease -> bank.find(Account.class).visits);
        });

        assertThat(seen).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"delete from Hideable", "update Hideable set hidden = true"})
    void whatSomebodyHasDeletedIsNotFound(String deletion) {
        Object found = bank.inTransaction(() -> {
            bank.find(Hideable.class);
            bank.elsewhere.update(deletion);
            return bank.lock.mutex("k").call(LONG, lease -> bank.find(Hideable.class));
        });

        assertThat(found).isNull();
    }

    @Test
    void changesThatCouldBeMissedAreRefusedToo() {
        assertRefused(Hideable.class, "update Hideable set hidden = true", row -> row.n++);
        assertRefused(Versioned.class, "update Versioned set n = 5", row -> row.n++);
        assertRefused(Stamped.class, "update Stamped set n = 5", row -> row.other++);
        assertRefused(Task.class, "update Task set claimedBy = 'them'", task -> {
            task.n++;
            bank.entities.flush();
            task.claimedBy = "us";
        });
        assertRefused(Unversioned.class, "update Unversioned set n = 5", row -> {
            row.labels.add("new");
            bank.entities.flush();
            row.n++;
        });
        assertRefused(Account.class, "update Account set unbounded = 0", Account::visit);
        assertRefused(Dynamic.class, "update Dynamic set other = 5", bank.entities::remove);
        assertRefused(Dynamic.class, "update Dynamic set other = 5", row -> {
            row.n++;
            bank.entities.flush();
            bank.find(Dynamic.class).other++;
        });
    }

    @Test
    void aSmallChangeToWhatTheSessionWroteDoesNotPassForRounding() {
        Task seen = bank.inView(() -> {
            bank.inTransaction(() -> {
                Task task = bank.find(Task.class);
                task.coins = BigDecimal.ONE;
                task.weight = 20_000_000.0;
                return task;
            });
            bank.elsewhere.update("update Task set coins = 1.004, weight = 20000001");
            return bank.lock.mutex("k").call(LONG, lease -> bank.inTransaction(() -> bank.find(Task.class)));
        });

        assertThat(seen.coins).isEqualByComparingTo("1.004");
        assertThat(seen.weight).isEqualTo(20_000_001.0);
    }

    @Test
    void aLockCanOptOut() {
        bank.inTransaction(() -> {
            bank.find(Account.class);
            bank.elsewhere.update("update Account set visits = 5");
            return bank.lock
                    .mutex("k")
                    .withoutFreshReads()
                    .call(LONG, lease -> bank.find(Account.class).visit());
        });

        assertThat(bank.number("select visits from Account")).isEqualTo(1);
    }

    private <T> void assertRefused(Class<T> type, String theirChange, Consumer<T> ourChange) {
        bank.reset();
        assertThatThrownBy(() -> bank.inTransaction(() -> {
                    T early = bank.find(type);
                    bank.elsewhere.update(theirChange);
                    bank.lock.mutex("k").run(LONG, lease -> ourChange.accept(early));
                    return early;
                }))
                .as(theirChange)
                .isInstanceOf(OptimisticLockingFailureException.class)
                .hasMessageContaining("before a lock was acquired");
    }

    /** Every collection of the account is loaded before the lock. */
    private Counter onAccount(String name, Consumer<Account> change, String query) {
        return new Counter(
                name,
                () -> {
                    Account early = bank.find(Account.class);
                    Stream.of(
                                    early.tags,
                                    early.labels,
                                    early.counters,
                                    early.steps,
                                    early.visited,
                                    early.entries,
                                    early.cards,
                                    early.route,
                                    early.address.lines)
                            .forEach(Hibernate::initialize);
                    return () -> change.accept(early);
                },
                query);
    }

    private void assertCommits(Counter counter, int expected, boolean inView) {
        AtomicInteger commits = new AtomicInteger();
        CyclicBarrier allHaveLoaded = new CyclicBarrier(THREADS);
        Supplier<Integer> request = () -> {
            Runnable change = counter.load().get();
            Io.get(() -> allHaveLoaded.await(30, SECONDS));
            return bank.lock
                    .mutex("k")
                    .call(
                            LONG,
                            lease -> bank.inTransaction(() -> {
                                change.run();
                                return 1;
                            }));
        };
        for (int round = 0; round < ROUNDS; round++) {
            inParallel(THREADS, thread -> {
                try {
                    commits.addAndGet(inView ? bank.inView(request) : bank.inTransaction(request));
                } catch (OptimisticLockingFailureException refused) {
                    assertThat(refused).hasMessageMatching("(?s).*(before a lock was acquired|Versioned).*");
                }
            });
        }

        assertThat(commits).hasValue(expected);
        assertThat(bank.number(counter.query())).isEqualTo(expected);
    }
}
