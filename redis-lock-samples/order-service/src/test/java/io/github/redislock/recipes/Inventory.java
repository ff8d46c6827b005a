package io.github.redislock.recipes;

import io.github.redislock.annotation.RedisLocked;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Inventory {
    private final JdbcTemplate jdbc;

    Inventory(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @RedisLocked(value = "stock:#{#id}", maxWait = "10s")
    @Transactional
    public boolean sellOne(long id) {
        int left = jdbc.queryForObject("SELECT quantity FROM stock WHERE id = ?", Integer.class, id);
        if (left == 0) {
            return false;
        }
        jdbc.update("UPDATE stock SET quantity = ? WHERE id = ?", left - 1, id);
        return true;
    }
}
