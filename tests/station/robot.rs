//! A robot's frame, through a slanted camera.

use glam::Vec2;

use crate::{
    Scratch,
    forks::{Camera, FORK, PLAIN, SCREW, SKEWED},
};

/// The robot's y runs the other way, and its frame is turned and far off.
fn for_robot(on_belt: Vec2) -> Vec2 {
    Vec2::from_angle(0.6).rotate(on_belt * Vec2::new(1.0, -1.0)) + Vec2::new(-400.0, 250.0)
}

/// The worst error of a pick point, in widths of the picture, and that of an angle.
fn errors(camera: Camera, has_chessboard: bool, points: usize) -> [f32; 2] {
    let scratch = Scratch::new();
    let lay = |name: &str, [x, y]: [f32; 2], degrees: f32| {
        scratch.save(name, &camera.shoot(FORK, Vec2::new(x, y), degrees));
        let screw = Vec2::new(x, y) + Vec2::from_angle(degrees.to_radians()).rotate(SCREW);
        (screw, for_robot(screw), for_robot(screw + Vec2::from_angle(degrees.to_radians())) - for_robot(screw))
    };
    let corners = [[-130.0, -85.0], [130.0, -85.0], [130.0, 85.0], [-130.0, 85.0], [0.0, 0.0]];
    let Vec2 { x, y } = camera.pixel_of(lay("middle.png", [0.0; 2], 0.0).0);
    scratch.run("enroll --data data --name fork middle.png").ok();
    scratch.run(&format!("robot pick --data data --class fork --on middle.png --at {x},{y}")).ok();
    if has_chessboard {
        scratch.save("board.png", &camera.chessboard(20.0));
        scratch.run("scale --data data --square-mm 20 board.png").ok();
    }
    for (number, place) in corners.into_iter().enumerate() {
        lay(&format!("{number}.png"), place, 70.0 * number as f32);
        scratch.run(&format!("enroll --data data --name fork {number}.png")).ok();
    }
    for (number, place) in corners.into_iter().enumerate().take(points) {
        let Vec2 { x, y } = lay("point.png", place, 70.0 * number as f32).1;
        let said = scratch.run(&format!("robot add --data data --at {x},{y} point.png")).ok().stdout;
        assert_eq!(said.contains("missed by"), number >= 2, "{said}");
    }
    let (mut worst, mut first_turn) = ([0.0_f32; 2], None);
    for (number, place) in [[5.0, 0.0], [-100.0, 10.0], [110.0, -60.0], [20.0, 80.0], [-70.0, -70.0], [125.0, 70.0]]
        .into_iter()
        .enumerate()
    {
        let (_, touched, way) = lay("asked.png", place, 53.0 * number as f32);
        let answer = &scratch.run("identify --data data --json asked.png").ok().json()[0];
        let [x, y, angle] =
            ["x", "y", "angle"].map(|key| answer["pick"][key].as_f64().unwrap_or_else(|| panic!("{answer}")) as f32);
        // Either end of the part may be the one that its angle points to, but always the same.
        let turn = way.angle_to(Vec2::from_angle(angle.to_radians())).to_degrees();
        let error = (turn - *first_turn.get_or_insert(180.0 * (turn / 180.0).round()) + 540.0) % 360.0 - 180.0;
        worst = [worst[0].max(touched.distance(Vec2::new(x, y)) / 400.0), worst[1].max(error.abs())];
    }
    worst
}

#[test]
fn five_points_undo_a_slant_and_three_do_with_a_chessboard() {
    for found in [errors(Camera { distortion: 0.0, ..SKEWED }, false, 5), errors(SKEWED, true, 3)] {
        println!("{found:?}");
        assert!(found[0] < 0.005 && found[1] < 1.0, "{found:?}");
    }
}

#[test]
fn points_on_one_line_give_no_frame_and_a_reject_gets_no_pick() {
    let scratch = Scratch::with_fork(1);
    let add = |x: f32, y: f32| {
        scratch.save("point.png", &PLAIN.shoot(FORK, Vec2::new(x, y), 0.0));
        scratch.run(&format!("robot add --data data --at {x},{y} point.png")).ok().stdout
    };
    assert!([add(-20.0, 0.0), add(0.0, 0.0), add(20.0, 1.0)].iter().all(|said| said.contains("no frame yet")));
    assert!(scratch.ask(FORK)[0]["pick"].is_null());
    add(0.0, 25.0);
    assert!(scratch.ask(FORK)[0]["pick"]["x"].as_f64().unwrap().abs() < 0.5);
    assert!(scratch.ask(crate::forks::Fork { size: Vec2::splat(1.3), ..FORK })[0]["pick"].is_null());
    scratch.undo_last();
    assert!(scratch.run("robot show --data data").ok().stdout.contains("no frame yet"));

    add(0.0, 25.0);
    let left = scratch.run("robot remove --data data 2").ok().stdout;
    assert!(left.contains("is -20,0") && !left.contains("is 0,0") && left.contains("the frame is set"), "{left}");
    assert!(scratch.run("robot remove --data data 4").stderr.contains("there is no point 4"));
    scratch.undo_last();
    assert!(scratch.run("robot show --data data").ok().stdout.contains("is 0,0"));
}

#[test]
fn a_mistyped_point_is_refused_and_a_rescale_says_that_the_frame_ends() {
    let scratch = Scratch::with_fork(1);
    let add = |at: [f32; 2], typed: &str| {
        scratch.save("point.png", &PLAIN.shoot(FORK, at.into(), 0.0));
        scratch.run(&format!("robot add --data data --at {typed} point.png"))
    };
    add([-20.0, 0.0], "80,100").ok();
    add([20.0, 0.0], "120,100").ok();
    add([0.0, 25.0], "100,1250").fails_with(&["cannot all be right"]);
    assert!(add([0.0, 25.0], "100,125").ok().stdout.contains("the frame is set"));
    add([0.0, -25.0], "100,125").fails_with(&["cannot all be right"]);

    let finer = Camera { size: [600, 600], mm_per_pixel: 0.25, ..PLAIN };
    scratch.save("fine.png", &finer.shoot(FORK, Vec2::ZERO, 0.0));
    let said = scratch.run("rescale --data data --name fork fine.png").ok();
    assert!((said.stdout + &said.stderr).contains("a rescale ends the robot's frame"));
}
