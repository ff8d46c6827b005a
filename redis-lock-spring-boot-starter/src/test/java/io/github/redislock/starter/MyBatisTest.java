package io.github.redislock.starter;

import static io.github.redislock.testkit.Threads.inParallel;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.RedisLock;
import java.util.UUID;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.h2.jdbcx.JdbcConnectionPool;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class MyBatisTest extends StarterTestBase {

    interface Counter {
        @Select("select n from counter")
        int read();

        @Update("update counter set n = #{n}")
        void write(int n);
    }

    @AutoClose("dispose")
    final JdbcConnectionPool database = JdbcConnectionPool.create("jdbc:h2:mem:" + UUID.randomUUID(), "", "");

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 1"})
    void aReadUnderTheLockSkipsTheSessionCache(boolean freshReads, int expected) throws Exception {
        JdbcTemplate jdbc = new JdbcTemplate(database);
        jdbc.execute("create table counter as select 0 n");
        SqlSessionFactoryBean sessions = new SqlSessionFactoryBean();
        sessions.setDataSource(database);
        sessions.getObject().getConfiguration().addMapper(Counter.class);
        Counter counter = new SqlSessionTemplate(sessions.getObject()).getMapper(Counter.class);

        app.withPropertyValues("lock.fresh-reads=" + freshReads)
                .run(context -> new TransactionTemplate(new JdbcTransactionManager(database))
                        .executeWithoutResult(status -> {
                            assertThat(counter.read()).isZero();
                            inParallel(1, elsewhere -> counter.write(1));
                            context.getBean(RedisLock.class)
                                    .mutex("k")
                                    .run(LONG, lease -> counter.write(counter.read() + 1));
                        }));

        assertThat(counter.read()).isEqualTo(expected);
    }
}
