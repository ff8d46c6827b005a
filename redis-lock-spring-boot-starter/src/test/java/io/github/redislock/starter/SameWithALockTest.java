package io.github.redislock.starter;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.starter.Mappings.Account;
import io.github.redislock.starter.Mappings.Address;
import io.github.redislock.starter.Mappings.Animal;
import io.github.redislock.starter.Mappings.Branch;
import io.github.redislock.starter.Mappings.Cached;
import io.github.redislock.starter.Mappings.Card;
import io.github.redislock.starter.Mappings.Document;
import io.github.redislock.starter.Mappings.Dynamic;
import io.github.redislock.starter.Mappings.Entry;
import io.github.redislock.starter.Mappings.Hideable;
import io.github.redislock.starter.Mappings.Historic;
import io.github.redislock.starter.Mappings.Limits;
import io.github.redislock.starter.Mappings.Notes;
import io.github.redislock.starter.Mappings.Place;
import io.github.redislock.starter.Mappings.Playlist;
import io.github.redislock.starter.Mappings.Remote;
import io.github.redislock.starter.Mappings.Stop;
import io.github.redislock.starter.Mappings.Tableless;
import io.github.redislock.starter.Mappings.Task;
import io.github.redislock.starter.Mappings.Versioned;
import jakarta.persistence.LockModeType;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.envers.AuditReaderFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each program runs once with no lock, and once with an unrelated one in the middle. Nothing may come out differently. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SameWithALockTest extends StarterTestBase {

    /** It calls {@code lock} where a lock may be taken, and returns what it saw. */
    private interface Program {
        Object run(Runnable lock);
    }

    /** @param more how many more statements it may send with the lock: one for each entity that it finds again or writes */
    private record Scenario(String name, int more, Program program) {
        @Override
        public String toString() {
            return name;
        }
    }

    private record Outcome(String seen, List<String> rows) {}

    private Bank bank;

    @BeforeAll
    void open() {
        bank = new Bank(server);
    }

    @AfterAll
    void close() {
        Optional.ofNullable(bank).ifPresent(Bank::close);
    }

    @ParameterizedTest
    @MethodSource({"columns", "associations", "collections", "sessions"})
    void anUnrelatedLockChangesNothing(Scenario scenario) {
        Outcome without = run(scenario, () -> {});
        int statements = bank.statements.get();
        assertThat(without.seen().startsWith("threw"))
                .as(without.seen())
                .isEqualTo(scenario.name().contains("conflict"));

        for (Runnable lock : List.<Runnable>of(this::takeAScope, this::takeAsLock)) {
            assertThat(run(scenario, lock)).isEqualTo(without);
            assertThat(bank.statements.get() - statements).as("more statements").isLessThanOrEqualTo(scenario.more());
        }
    }

    Stream<Scenario> columns() {
        return Stream.of(
                withAccount("nothing more is done", 0, (account, lock) -> {
                    lock.run();
                    return account.visits;
                }),
                inTransaction("a hundred are loaded", 0, lock -> {
                    int count = bank.entities
                            .createQuery("from Branch", Branch.class)
                            .getResultList()
                            .size();
                    lock.run();
                    return count;
                }),
                withAccount("an embeddable that was kept", 1, (account, lock) -> {
                    Address address = account.address;
                    lock.run();
                    bank.find(Account.class);
                    address.city = "Hull";
                    return address == account.address;
                }),
                withAccount("a record, after a repository's query", 1, (account, lock) -> {
                    lock.run();
                    bank.accounts.findByHolder("first");
                    account.limits = new Limits(1, 2);
                    return "";
                }),
                inTransaction("a converted value that was kept", 1, lock -> {
                    Notes notes = bank.find(Document.class).notes;
                    lock.run();
                    boolean same = notes == bank.find(Document.class).notes;
                    notes.text = "changed";
                    return same;
                }),
                inTransaction("JSON with no equals", 1, lock -> {
                    Document.Body body = bank.find(Document.class).body;
                    lock.run();
                    bank.find(Document.class);
                    return ++body.n;
                }),
                withAccount("an unflushed change", 1, (account, lock) -> {
                    account.visit();
                    lock.run();
                    return bank.find(Account.class).visit();
                }),
                withAccount("values that the database rounds", 0, (account, lock) -> {
                    makeUntidy(account);
                    bank.entities.flush();
                    lock.run();
                    bank.find(Account.class).visit();
                    return describe(account);
                }),
                inTransaction("a dynamic update", 1, lock -> {
                    Dynamic row = bank.find(Dynamic.class);
                    lock.run();
                    bank.elsewhere.update("update Dynamic set other = 5");
                    return ++row.n;
                }),
                inTransaction("one table of a joined hierarchy", 1, lock -> {
                    Animal dog = bank.find(Animal.class);
                    lock.run();
                    bank.elsewhere.update("update Dog set walks = 5");
                    return ++dog.meals;
                }),
                inTransaction("a version", 1, lock -> {
                    Versioned row = bank.find(Versioned.class);
                    lock.run();
                    return ++bank.find(Versioned.class).n + " " + row.version;
                }),
                inTransaction("a value that the database refuses, which is a conflict of a kind", 1, lock -> {
                    Account account = bank.find(Account.class);
                    lock.run();
                    account.code = "longer than its column";
                    return "";
                }),
                inTransaction("a session that is flushed only by hand", 0, lock -> {
                    bank.entities.unwrap(Session.class).setHibernateFlushMode(FlushMode.MANUAL);
                    Dynamic row = bank.find(Dynamic.class);
                    lock.run();
                    return ++row.n;
                }),
                inTransaction("a version, with a conflict", 1, lock -> {
                    int next = bank.find(Versioned.class).n + 1;
                    bank.elsewhere.update("update Versioned set n = 5, version = 1");
                    lock.run();
                    bank.find(Versioned.class).n = next;
                    return next;
                }),
                inTransaction("a deleted row, with a conflict", 2, lock -> {
                    Dynamic row = bank.find(Dynamic.class);
                    bank.elsewhere.update("delete from Dynamic");
                    lock.run();
                    return ++row.n;
                }),
                inTransaction("a row lock", 1, lock -> {
                    Dynamic row = bank.entities.find(Dynamic.class, 1L, LockModeType.PESSIMISTIC_WRITE);
                    lock.run();
                    return bank.entities.getLockMode(bank.find(Dynamic.class)) + " " + ++row.n;
                }),
                withAccount("a bulk update", 0, (account, lock) -> {
                    bank.entities.createQuery("update Account set visits = 7").executeUpdate();
                    lock.run();
                    return account.visits;
                }),
                withAccount("a bulk update, and then a refresh", 0, (account, lock) -> {
                    bank.entities.createQuery("update Account set visits = 7").executeUpdate();
                    lock.run();
                    bank.entities.refresh(account);
                    return account.visit();
                }),
                inTransaction("a row that its restriction hides", 2, lock -> {
                    Hideable row = (Hideable) bank.entities
                            .createNativeQuery("select * from Hideable where id = 2", Hideable.class)
                            .getSingleResult();
                    lock.run();
                    row.hidden = false;
                    return row.n;
                }),
                inTransaction("a formula over rows that this transaction wrote", 1, lock -> {
                    bank.find(Task.class);
                    bank.entities
                            .createQuery("delete from Branch where id > 50")
                            .executeUpdate();
                    lock.run();
                    return bank.find(Task.class).branches;
                }),
                inTransaction("a default that the database filled in", 1, lock -> {
                    Task task = new Task();
                    task.id = 2;
                    bank.entities.persist(task);
                    bank.entities.flush();
                    lock.run();
                    String seen = bank.entities.find(Task.class, 2L).state;
                    task.state = "done";
                    return seen + task.state;
                }),
                inTransaction("an entity with no table", 0, lock -> {
                    Object row = bank.entities
                            .createNativeQuery("select 1 as id", Tableless.class)
                            .getSingleResult();
                    lock.run();
                    return bank.entities.contains(row);
                }));
    }

    Stream<Scenario> associations() {
        return Stream.of(
                withAccount("a child that is persisted first and added later", 1, (account, lock) -> {
                    Hibernate.initialize(account.entries);
                    Entry entry = entry(account);
                    bank.entities.persist(entry);
                    bank.entities.flush();
                    lock.run();
                    bank.find(Account.class).entries.add(entry);
                    return account.entries.stream().mapToInt(one -> one.amount).sum();
                }),
                withAccount("a cascade and an orphan", 2, (account, lock) -> {
                    List<Entry> entries = account.entries;
                    entries.get(0).amount = 3;
                    lock.run();
                    entries.remove(0);
                    entries.add(entry(account));
                    return entries.size();
                }),
                withAccount("an orphan of a one-to-one", 2, (account, lock) -> {
                    lock.run();
                    account.profile = null;
                    return "";
                }),
                withAccount("a removal that cascades", 5, (account, lock) -> {
                    Stream.of(account.entries, account.cards, account.tags).forEach(Hibernate::initialize);
                    lock.run();
                    bank.entities.remove(account);
                    return bank.find(Account.class) == null;
                }),
                withAccount("a lazy association", 1, (account, lock) -> {
                    Branch branch = account.branch;
                    lock.run();
                    bank.find(Account.class).visit();
                    return (branch == account.branch) + " " + Hibernate.isInitialized(branch);
                }),
                inTransaction("a proxy", 1, lock -> {
                    Account proxy = bank.entities.getReference(Account.class, 1L);
                    Hibernate.initialize(proxy);
                    lock.run();
                    return (bank.find(Account.class) == proxy) + " " + proxy.visit();
                }),
                new Scenario("a merge", 1, lock -> {
                    Dynamic detached = bank.inTransaction(() -> bank.find(Dynamic.class));
                    detached.n = 4;
                    return bank.inTransaction(() -> {
                        Dynamic managed = bank.find(Dynamic.class);
                        lock.run();
                        return bank.entities.merge(detached) == managed;
                    });
                }));
    }

    Stream<Scenario> collections() {
        return Stream.of(
                changing("a bag", account -> account.tags, tags -> tags.add("new")),
                changing("a bag in an embeddable", account -> account.address.lines, lines -> lines.add("new")),
                changing("a set", account -> account.labels, labels -> labels.add("new")),
                changing("a set that is emptied", account -> account.labels, Set::clear),
                changing("a map", account -> account.counters, counters -> counters.put("n", 1)),
                changing("a list", account -> account.steps, steps -> steps.add(0, BigDecimal.ONE)),
                changing("a many-to-many", account -> account.visited, visited -> visited.add(bank.find(Branch.class))),
                changing("a one-to-many", account -> account.cards, cards -> cards.remove(0)),
                changing("an ordered one-to-many", account -> account.route, route -> route.add(new Stop())),
                withAccount("a collection that is replaced", 1, (account, lock) -> {
                    account.tags = new ArrayList<>(account.tags);
                    lock.run();
                    return account.tags.add("new");
                }),
                withAccount("a list whose values the database rounds", 1, (account, lock) -> {
                    account.steps.add(new BigDecimal("1.005"));
                    bank.entities.flush();
                    lock.run();
                    account.steps.add(BigDecimal.TEN);
                    return List.copyOf(account.steps);
                }),
                inTransaction("an array, an inverse list, and an embeddable with nothing in it", 3, lock -> {
                    Playlist playlist = bank.find(Playlist.class);
                    Stream.of(playlist.tracks, playlist.places).forEach(Hibernate::initialize);
                    lock.run();
                    playlist.plays[0]++;
                    playlist.addTrack();
                    return playlist.places.add(new Place());
                }),
                inTransaction("a filtered collection", 1, lock -> {
                    bank.entities.unwrap(Session.class).enableFilter("large");
                    List<Card> cards = bank.find(Account.class).cards;
                    int seen = cards.size();
                    lock.run();
                    bank.find(Account.class).cards.clear();
                    return seen + " " + cards.size();
                }));
    }

    Stream<Scenario> sessions() {
        return Stream.of(
                new Scenario("Envers", 1, lock -> {
                    bank.inTransaction(() -> ++bank.find(Historic.class).n);
                    return bank.inTransaction(() -> {
                        Historic row = bank.find(Historic.class);
                        List<?> history = AuditReaderFactory.get(bank.entities)
                                .createQuery()
                                .forRevisionsOfEntity(Historic.class, false, true)
                                .getResultList();
                        lock.run();
                        return history.size() + " " + ++row.n;
                    });
                }),
                new Scenario(
                        "a read-only transaction that changes its own copy",
                        0,
                        lock -> bank.readOnly(() -> {
                            bank.find(Account.class).address.moves = 9;
                            lock.run();
                            return bank.find(Account.class).address.moves;
                        })),
                new Scenario("the second-level cache", 1, lock -> {
                    bank.inTransaction(() -> bank.find(Cached.class));
                    bank.inTransaction(() -> {
                        bank.find(Cached.class);
                        lock.run();
                        return ++bank.find(Cached.class).n;
                    });
                    return bank.inTransaction(() -> bank.find(Cached.class).n);
                }),
                new Scenario(
                        "open-in-view, with values that an earlier transaction rounded",
                        1,
                        lock -> bank.inView(() -> {
                            Account account = bank.find(Account.class);
                            bank.inTransaction(() -> makeUntidy(account));
                            lock.run();
                            bank.inTransaction(() -> bank.find(Account.class).visit());
                            return describe(account);
                        })),
                new Scenario(
                        "open-in-view, with a new entity",
                        1,
                        lock -> bank.inView(() -> {
                            Account account = makeUntidy(new Account());
                            account.id = 2;
                            Account saved = bank.accounts.save(account);
                            lock.run();
                            return bank.inTransaction(saved::visit) + describe(saved);
                        })),
                new Scenario(
                        "open-in-view, with a large object and no transaction",
                        0,
                        lock -> bank.inView(() -> {
                            bank.inTransaction(() -> bank.find(Task.class));
                            lock.run();
                            return bank.find(Task.class).story;
                        })),
                new Scenario(
                        "two persistence units",
                        2,
                        lock -> bank.inBothUnits(() -> {
                            Dynamic here = bank.find(Dynamic.class);
                            Remote there = bank.remote.find(Remote.class, 1L);
                            lock.run();
                            return ++here.n + " " + ++there.n;
                        })));
    }

    private Scenario inTransaction(String name, int more, Program program) {
        return new Scenario(name, more, lock -> bank.inTransaction(() -> program.run(lock)));
    }

    private Scenario withAccount(String name, int more, BiFunction<Account, Runnable, Object> program) {
        return inTransaction(name, more, lock -> program.apply(bank.find(Account.class), lock));
    }

    private <C> Scenario changing(String name, Function<Account, C> which, Consumer<C> change) {
        return withAccount(name, 1, (account, lock) -> {
            C kept = which.apply(account);
            Hibernate.initialize(kept);
            lock.run();
            change.accept(kept);
            return which.apply(account) == kept;
        });
    }

    private static Entry entry(Account account) {
        Entry entry = new Entry();
        entry.id = 2;
        entry.amount = 5;
        entry.account = account;
        return entry;
    }

    private static Account makeUntidy(Account account) {
        account.balance = new BigDecimal("1.005");
        account.points = new BigDecimal("2.5");
        account.code = "b";
        account.touched = Instant.ofEpochSecond(1, 123_999_999);
        return account;
    }

    private static String describe(Account account) {
        return List.of(account.balance, account.points, account.code, account.touched)
                .toString();
    }

    private void takeAScope() {
        bank.lock.mutex("unrelated").run(LONG, lease -> {});
    }

    private void takeAsLock() {
        Lock lock = bank.lock.mutex("unrelated").asLock();
        lock.lock();
        try {
            assertThat(held("unrelated")).isTrue();
        } finally {
            lock.unlock();
        }
    }

    private Outcome run(Scenario scenario, Runnable lock) {
        bank.reset();
        try {
            return new Outcome(String.valueOf(scenario.program().run(lock)), bank.rows());
        } catch (RuntimeException e) {
            return new Outcome("threw " + e.getClass() + ": " + e.getMessage(), bank.rows());
        }
    }
}
