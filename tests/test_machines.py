"""Other machines: what waits for a sync, and what the output tells its reader."""

from harness import BOOT, Test, case, times
from notation import packets, values


READINGS = {6: 50000, 3: 40000, 1: 60000}


def sync(offsets, delay=0):
    """Machine 77 is ahead of the host by these offsets, one for each clock."""

    def side(ahead, later):
        return " ".join(
            f"1{{1:{c} 2:{READINGS[c] + delay + later + ahead * o}}}" for c, o in offsets.items()
        )

    rounds = " ".join(f"1{{2{{{side(1, at)}}} 3{{{side(0, at + 50)}}}}}" for at in (0, 100))
    return f"107{{{rounds}}} 10:1 98:77\n"


HOST = "6{1{1:6 2:50000} 1{1:3 2:40000} 1{1:1 2:60000}} 10:1\n"


class Machines(Test):
    def settled(self, text, *arguments, status=0, **options):
        output = self.run_on(text, *arguments, status=status, **options)
        self.assertEqual(self.run_on(output, status=status), output)
        return output

    def test_times_inside_payloads_wait_for_the_sync(self):
        text = HOST + '1{1:0 2{1:55001 2:5 3{2:"x"}}} 10:3 98:77\n'
        text += '39{1{5:67002 6:"t" 8:"m"}} 10:4 98:77\n' + sync({6: 5000, 1: 7000})
        for clock, base in (("boottime", 50000), ("monotonic", 40000), ("realtime", 60000)):
            expected = [(base + 1,), (base + 2,)]
            self.assertEqual(self.columns(text, "ts", f"--clock={clock}"), expected)
            self.assertEqual(self.columns(self.settled(text, f"--clock={clock}"), "ts"), expected)

    def test_a_bounded_look_ahead_takes_the_boottimes_to_be_equal(self):
        text = HOST + f'8:55001 10:2 98:77 11{{9:3}}\n10:1 900:"{"x" * 1000}"\n' + sync({6: 5000})
        text += "8:55002 10:2 98:77 11{9:3}"
        for size, first in ((0, 55001), (500, 55001), (2000, 50001)):
            self.assertEqual(times(self.run_on(text, f"--lookahead={size}")), [first, 50002])

    def test_a_machine_that_syncs_first_needs_no_added_packet(self):
        self.assertEqual(len(packets(self.run_on(case("remote-machine")))), 7)

    def test_a_conversion_comes_before_a_machine_s_first_snapshot(self):
        output = self.settled(HOST + sync({6: 5}) + "6{1{1:6 2:50005}} 10:1 98:77")
        self.assertEqual([values(p, 54) for p in packets(output)], [[], [], [b""], []])

    def test_an_event_serves_as_that_conversion(self):
        text = HOST + sync({6: 5}) + "8:50005 10:2 98:77 11{9:3}\n6{1{1:6 2:50005}} 10:1 98:77"
        self.assertEqual(values(self.settled(text), 1, 54), [])

    def test_the_output_names_its_clock_before_that_conversion(self):
        text = "10:1 45{}\n6{1{1:3 2:7}} 10:1 98:77\n6{1{1:3 2:9} 2:3} 10:1\n8:10 10:1 11{9:3}"
        self.assertEqual(values(packets(self.settled(text))[1], 6, 2), [3])

    def test_a_machine_that_nothing_ties_keeps_its_labels(self):
        text = BOOT + "8:5000000001 10:1 11{9:3}\n8:7 58:6 10:9 98:77 11{9:3}\n"
        text += "8:8 58:3 10:9 98:77 11{9:3}\n10:9 98:77 11{9:3 16:5}"
        output = self.settled(text, "--clock=monotonic", status=2, says="3 packets unplaced")
        self.assertEqual(values(output, 1, 58), [6, 3, 63])

    def test_a_label_that_the_output_would_give_a_path_is_replaced(self):
        text = HOST + "6{1{1:1 2:60100} 1{1:6 2:100}} 10:9 98:77\n8:6 58:3 10:9 98:77 11{9:3}\n"
        text += "8:6 58:200 10:9 98:77 11{9:3}\n8:300 10:9 98:77 11{9:3}"
        output = self.settled(text, "--clock=monotonic", status=2)
        self.assertEqual((times(output), values(output, 1, 58)), ([6, 6, 40300], [63, 200]))

    def test_a_time_that_cannot_follow_its_machine_is_reported(self):
        text = HOST + sync({6: 5}) + '39{1{5:67002 6:"t" 8:"m"}} 10:4 98:77'
        self.run_on(text, "--clock=realtime", status=2, says="1 time inside payloads not moved")

    def test_an_early_snapshot_under_an_assumed_clock(self):
        text = "8:5 10:1 11{9:3}\n6{1{1:6 2:500} 1{1:3 2:10}} 10:2 98:77\n8:510 10:2 98:77 11{9:3}"
        self.settled(text, "--assume-clock=1:realtime", status=2)

    def test_packets_that_were_held_come_out_before_damage_stops_the_job(self):
        text = "10:1 45{}\n60{1:1} 10:2 98:77\nraw 07" + "07" * 400000
        self.assertEqual(values(self.run_on(text, status=1), 1, 60, 1), [1])

    def test_dropping_the_first_packet_does_not_change_the_host(self):
        text = "8:1 13:2 10:2 98:8 11{9:3}\n8:5 58:6 10:2 98:7 11{9:3}\n8:6 58:6 10:3 98:8 11{9:3}"
        output = self.settled(text, "--unplaced=drop")
        self.assertEqual((values(output, 1, 98)[0], times(output)), (8, [5, 6]))

    def test_a_sync_that_gives_no_offset_gives_none_in_the_output(self):
        far = "107{1{2{1{1:6 2:1000}} 3{1{1:6 2:7}}} 1{2{1{1:6 2:90000050000}} 3{1{1:6 2:9}}}}"
        text = HOST + sync({6: -49000}) + sync({6: 90000000000}) + far + " 10:1 98:77"
        first, second = values(self.settled(text), 1, 107, 1, 2, 1, 2)[-2:]
        self.assertEqual((first, second), (50000, 90000099000))

    def test_a_legacy_chrome_packet_is_converted_once_where_only_a_sync_links_monotonic(self):
        self.assertEqual(times(self.settled(sync({6: 0, 3: 0}) + "8:40500 5{} 10:2")), [50500])

    def test_a_time_on_a_fixed_clock_follows_the_drift_of_later_syncs(self):
        def log(time):
            return f'39{{1{{5:{time} 6:"t" 8:"m"}}}} 10:4 98:77\n'

        def snapshot(later):
            return f"6{{1{{1:6 2:{56000 + later}}} 1{{1:1 2:{900000 + later}}}}} 10:1 98:77\n"

        start = HOST + sync({6: 5000}) + "8:55500 10:2 98:77 11{9:3}\n" + snapshot(0)
        start += sync({6: 5020}, 10000) + sync({6: 4990}, 20000)
        logs = log(905000) + log(915000) + log(925000)
        expected = [(50500,), (56000,), (65980,), (76010,)]
        for text in (start + logs, start + snapshot(40000) + logs):
            self.assertEqual(self.columns(text, "ts"), expected)
            output = self.settled(text)
            self.assertEqual(self.columns(output, "ts"), expected)
            self.assertEqual(values(output, 1, 39, 1, 5), [905000, 915000, 925000])
        self.assertEqual(len(values(self.run_on(start), 1, 6)), 2)
        text = start.replace("2:900000}", "2:900000} 1{1:3 2:7000}") + logs
        output = self.settled(text, "--clock=monotonic")
        self.assertEqual(self.columns(output, "ts"), [(ts - 10000,) for ts, in expected])

    def test_an_added_sync_survives_a_shift(self):
        text = HOST + "8:55001 10:2 98:77 11{9:3}\n" + sync({6: 5000})
        self.assertEqual(
            self.run_on(self.run_on(text), "--shift=-900"), self.run_on(text, "--shift=-900")
        )
