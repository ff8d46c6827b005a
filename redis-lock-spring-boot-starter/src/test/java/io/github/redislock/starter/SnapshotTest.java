package io.github.redislock.starter;

import static io.github.redislock.testkit.Threads.inParallel;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import io.github.redislock.LockException;
import io.github.redislock.Lockable;
import io.github.redislock.RedisLock;
import io.github.redislock.annotation.RedisLocked;
import io.github.redislock.testkit.MySqlServer;
import io.github.redislock.testkit.RedisServer;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** MySQL and MariaDB, where by default a transaction's first read fixes what all its reads see. */
class SnapshotTest extends StarterTestBase {

    private static final class Installed {
        static final Optional<MySqlServer> SERVER = MySqlServer.startIfInstalled();
    }

    enum Access {
        JPA,
        JDBC,
        MYBATIS
    }

    @Entity(name = "tally")
    static class Tally {
        @Id
        int id;

        int n;
    }

    interface Tallies {
        @Select("select n from tally")
        int read();

        @Update("update tally set n = #{n}")
        void write(int n);
    }

    @EnableTransactionManagement
    static class Service {
        @RedisLocked(value = "k", maxWait = "30s")
        @Transactional
        public void joining(Runnable work) {
            work.run();
        }

        @RedisLocked(value = "k", maxWait = "30s")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void onItsOwn(Runnable work) {
            work.run();
        }

        @RedisLocked("k")
        @Transactional(propagation = Propagation.NOT_SUPPORTED)
        public void outside(Runnable work) {
            work.run();
        }

        @RedisLocked(value = "k", freshReads = false)
        @Transactional
        public void optedOut(Runnable work) {
            work.run();
        }
    }

    @AutoClose
    final HikariDataSource pool = new HikariDataSource();

    private PlatformTransactionManager manager;
    private IntSupplier read;
    private Runnable increment;

    static Stream<Arguments> stacks() {
        return Stream.of(Access.values())
                .flatMap(access -> Stream.of("mariadb", "mysql").map(driver -> Arguments.of(access, driver)));
    }

    @ParameterizedTest
    @MethodSource("stacks")
    void workInATransactionThatHasReadIsRefusedBeforeItRuns(Access access, String driver) throws Exception {
        on(access, driver).run(context -> {
            Service service = context.getBean(Service.class);
            RedisLock lock = context.getBean(RedisLock.class);
            List<Runnable> ways = List.of(
                    () -> afterARead(() -> service.joining(increment)),
                    () -> afterARead(() -> lock.mutex("k").run(LONG, lease -> increment.run())),
                    () -> afterARead(() -> lock.shared("k").run(LONG, lease -> increment.run())),
                    () -> service.joining(() -> {
                        increment.run();
                        lock.allOf(List.of("k", "second")).run(LONG, lease -> increment.run());
                    }));

            for (Runnable way : ways) {
                assertThatThrownBy(way::run)
                        .isExactlyInstanceOf(LockException.class)
                        .hasMessageContainingAll(
                                "'k'",
                                "snapshot",
                                "before the transaction's first",
                                "READ COMMITTED",
                                "freshReads = false");
            }
            assertThat(stored()).isZero();
            assertThat(held("k")).isFalse();
        });
    }

    @ParameterizedTest
    @MethodSource("stacks")
    void workThatCanSeeWhatIsCommittedIsNeverRefusedAndLosesNothing(Access access, String driver) throws Exception {
        on(access, driver).run(context -> {
            Service service = context.getBean(Service.class);
            Lockable mutex = context.getBean(RedisLock.class).mutex("k");
            TransactionTemplate committed = new TransactionTemplate(manager);
            committed.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);
            List<Runnable> ways = List.of(
                    () -> service.joining(increment),
                    () -> inTransaction(() -> service.joining(increment)),
                    () -> inTransaction(() -> mutex.run(LONG, lease -> increment.run())),
                    () -> mutex.run(LONG, lease -> afterARead(() -> service.joining(increment))),
                    () -> inTransaction(() -> {
                        service.joining(this::readOnce);
                        service.joining(increment);
                    }),
                    () -> afterARead(() -> service.onItsOwn(increment)),
                    () -> committed.executeWithoutResult(status -> {
                        readOnce();
                        service.joining(increment);
                    }));

            inParallel(4, thread -> ways.forEach(Runnable::run));

            assertThat(stored()).isEqualTo(4 * ways.size());
        });
    }

    @Test
    void aLockOrTheWholeApplicationCanOptOut() throws Exception {
        ApplicationContextRunner runner = on(Access.JDBC, "mariadb");
        runner.run(context -> {
            afterARead(() -> context.getBean(Service.class).optedOut(increment));
            afterARead(() -> context.getBean(Service.class).outside(increment));
            afterARead(() -> context.getBean(RedisLock.class)
                    .mutex("k")
                    .withoutFreshReads()
                    .run(LONG, lease -> increment.run()));
        });
        runner.withPropertyValues("lock.fresh-reads=false")
                .run(context -> afterARead(() -> context.getBean(Service.class).joining(increment)));

        assertThat(stored()).isEqualTo(4);
    }

    @Test
    void lookingForASnapshotTakesNoConnection() throws Exception {
        ApplicationContextRunner runner = on(Access.JDBC, "mariadb");
        LazyConnectionDataSourceProxy lazy = new LazyConnectionDataSourceProxy(pool);
        manager = new JdbcTransactionManager(lazy);
        runner.run(context -> inTransaction(() -> {
            context.getBean(Service.class).joining(() -> {});
            assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();

            new JdbcTemplate(lazy).queryForList("select * from tally");
            assertThatThrownBy(() ->
                            context.getBean(RedisLock.class).mutex("second").run(LONG, lease -> {}))
                    .hasMessageContaining("snapshot");
        }));
    }

    private ApplicationContextRunner on(Access access, String driver) throws Exception {
        assumeTrue(Installed.SERVER.isPresent() || Boolean.getBoolean("mariadb.required"), "MariaDB is not installed");
        pool.setJdbcUrl("jdbc:" + driver + "://" + RedisServer.HOST + ":"
                + Installed.SERVER.orElseThrow().port()
                + "/locks?user=root&createDatabaseIfNotExist=true&allowPublicKeyRetrieval=true");
        JdbcTemplate jdbc = new JdbcTemplate(pool);
        jdbc.execute("create table if not exists tally (id int primary key, n int)");
        jdbc.update("replace into tally values (1, 0)");
        IntConsumer write = switch (access) {
            case JPA -> useJpa();
            case JDBC -> {
                manager = new JdbcTransactionManager(pool);
                read = this::stored;
                yield n -> jdbc.update("update tally set n = ?", n);
            }
            case MYBATIS -> useMyBatis();
        };
        increment = () -> write.accept(read.getAsInt() + 1);
        return app.withBean(Service.class).withBean(PlatformTransactionManager.class, () -> manager);
    }

    private IntConsumer useJpa() {
        LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
        bean.setDataSource(pool);
        bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        bean.setManagedTypes(PersistenceManagedTypes.of(Tally.class.getName()));
        // Hibernate cannot tell the version of a MariaDB that it reaches through MySQL's driver.
        bean.setJpaPropertyMap(Map.of("hibernate.dialect", "org.hibernate.dialect.MySQLDialect"));
        bean.afterPropertiesSet();
        EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(bean.getObject());
        manager = new JpaTransactionManager(bean.getObject());
        read = () -> entities.find(Tally.class, 1).n;
        return n -> entities.find(Tally.class, 1).n = n;
    }

    private IntConsumer useMyBatis() throws Exception {
        SqlSessionFactoryBean sessions = new SqlSessionFactoryBean();
        sessions.setDataSource(pool);
        sessions.getObject().getConfiguration().addMapper(Tallies.class);
        Tallies tallies = new SqlSessionTemplate(sessions.getObject()).getMapper(Tallies.class);
        manager = new JdbcTransactionManager(pool);
        read = tallies::read;
        return tallies::write;
    }

    private void readOnce() {
        assertThat(read.getAsInt()).isNotNegative();
    }

    private void afterARead(Runnable work) {
        inTransaction(() -> {
            readOnce();
            work.run();
        });
    }

    private void inTransaction(Runnable work) {
        new TransactionTemplate(manager).executeWithoutResult(status -> work.run());
    }

    private int stored() {
        return new JdbcTemplate(pool).queryForObject("select n from tally", Integer.class);
    }
}
